"""What an issue, as GitHub shows it, means for its quarantine."""

from datetime import datetime, timedelta

from whyred.flakes.quarantine.platforms import describe_problem, read_platforms
from whyred.flakes.quarantine.titles import Subject, subject_of
from whyred.logs.redaction import plain_text
from whyred.messages.deliveries import IssuePayload
from whyred.model.flake import Quarantine, QuarantinedTest

REMOVALS = ("deleted", "transferred")
NOWHERE = ("nowhere",)  # stored if every name is mistyped, since an empty list would mean everywhere
_UNCOUNTED = {"passes": 0, "checkpoint": None}


def after_change(
    before: Quarantine | None, issue: IssuePayload, action: str, *, unstable_for: timedelta
) -> Quarantine:
    """Return the updated record. A delivery older than the record is ignored, and none undoes a deletion."""
    if before and (
        before.detached == "deleted" or (issue.updated_at < before.updated_at and action not in REMOVALS)
    ):
        return before
    title = plain_text(issue.title)
    subject, platforms = subject_of(title), read_platforms(issue.body)
    detached = "deleted" if action in REMOVALS else None if subject else "retitled"
    is_closed = issue.state.lower() != "open"
    is_open = not (is_closed or detached or platforms.nowhere)
    begins = is_open and not _was_open(before, issue, action)
    opened_at = before.opened_at if before and not begins else _opening(before, issue, action)
    job = subject.name if subject and subject.kind == "job" else None
    tests = _tests(before, title, subject)
    problem = describe_problem(platforms)
    return Quarantine(
        issue=issue.number,
        url=issue.html_url or (before.url if before else ""),
        title=title,
        is_open=is_open,
        tests=tuple(test.model_copy(update=_UNCOUNTED) for test in tests) if begins else tests,
        job=job,
        platforms=NOWHERE if platforms.nowhere else platforms.known,
        by_whyred=bool(before and before.by_whyred),
        requested_by=before and before.requested_by,
        opened_at=opened_at,
        closed_at=_closing(before, issue) if is_closed or detached else None,
        expires_at=opened_at + unstable_for if job else None,
        updated_at=max(issue.updated_at, before.updated_at) if before else issue.updated_at,
        problem=problem and plain_text(problem),
        detached=detached,
        retired=bool(before and before.retired and not begins),
    )


def effect_of(quarantine: Quarantine | None) -> str | None:
    """Return a text that changes when the failures that it excuses do, or None if it excuses none."""
    if quarantine is None or not quarantine.is_open:
        return None
    tests = [(test.test, test.signatures) for test in quarantine.tests]
    return repr((tests, quarantine.job, quarantine.platforms, quarantine.opened_at.timestamp()))


def _was_open(before: Quarantine | None, issue: IssuePayload, action: str) -> bool:
    """A reopening may overtake the closing that came before it."""
    if before is None or not before.is_open:
        return False
    return action != "reopened" or issue.updated_at == before.updated_at


def _opening(before: Quarantine | None, issue: IssuePayload, action: str) -> datetime:
    return issue.updated_at if before or action in ("reopened", "edited", "reconciled") else issue.created_at


def _closing(before: Quarantine | None, issue: IssuePayload) -> datetime:
    return issue.closed_at or (before.closed_at if before else None) or issue.updated_at


def _tests(before: Quarantine | None, title: str, subject: Subject | None) -> tuple[QuarantinedTest, ...]:
    earlier = before.tests if before else ()
    if subject is None:
        return earlier
    if subject.kind == "job":
        return ()
    if before is None or not earlier:
        return (QuarantinedTest(test=subject.name),)
    if subject in (subject_of(before.title), ("test", earlier[0].test)) or title == before.title:
        return earlier
    # The test was renamed or moved. Its known errors go with it, so that a new one still fails.
    return (earlier[0].model_copy(update={"test": subject.name, "suite": None, **_UNCOUNTED}), *earlier[1:])
