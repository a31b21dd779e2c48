"""Keeps the body of an issue that whyred filed up to date, without undoing what people wrote in it."""

from collections.abc import Sequence

from whyred.blame.service.code_owners import fetch_owners
from whyred.diagnosis.signature import repository_path
from whyred.flakes.quarantine import issue_text as text
from whyred.flakes.quarantine.filing import platforms_of, trusted_cause, trusted_evidence
from whyred.flakes.quarantine.platforms import Platforms, read_platforms
from whyred.flakes.service.quarantines import changed_record, publish, tracebacks
from whyred.hashing import short_hash
from whyred.messages.deliveries import IssuePayload
from whyred.model.base import Model
from whyred.model.flake import Flake, Quarantine, QuarantinedTest
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import Gone, NotFound, Refused
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded


class ShownIssue(Model):
    platforms: tuple[str, ...] = ()  # as whyred last wrote them; if the line differs, a person chose it
    digest: str | None = None  # of what the body was last made from


def shown_issues(store: Store) -> Collection[ShownIssue]:
    """By `padded(issue number)`."""
    return store.open(registry.FLAKY_ISSUES, ShownIssue)


def flakes_of(store: Store, tests: Sequence[QuarantinedTest]) -> list[Flake]:
    found = (store.flakes().get(signature) for test in tests for signature in test.signatures)
    return [flake for flake in found if flake]


def report_for(workspace: Workspace, tests: Sequence[QuarantinedTest], flakes: Sequence[Flake]) -> str:
    quoted = text.distinct_errors(flakes)
    findings = text.Findings(
        flakes=[*quoted, *(flake for flake in flakes if flake not in quoted)],
        tracebacks=[_traceback(workspace.store, flake) for flake in quoted],
        owners=_owners(workspace, flakes),
    )
    return text.render_report(tests, findings, workspace.repository)


def digest_of(workspace: Workspace, tests: Sequence[QuarantinedTest], flakes: Sequence[Flake]) -> str:
    """Needs no call to GitHub, so a notice that changes nothing costs none."""
    bare = text.render_report(tests, text.Findings(flakes, (), ()), workspace.repository)
    errors = [test.reasons for test in tests]
    return short_hash(repr((bare, errors, platforms_of(flakes))), 32)


def refresh_body(workspace: Workspace, quarantine: Quarantine) -> None:
    flakes = (
        flakes_of(workspace.store, quarantine.tests) if quarantine.by_whyred and quarantine.is_open else []
    )
    if not flakes:
        return
    key, digest = padded(quarantine.issue), digest_of(workspace, quarantine.tests, flakes)
    shown = shown_issues(workspace.store).get(key) or ShownIssue(platforms=quarantine.platforms)
    if shown.digest == digest:
        return
    issue, _ = look_at(workspace, quarantine.issue)
    if issue is None or issue.state != "open":
        return
    body = text.with_report(issue.body or "", report_for(workspace, quarantine.tests, flakes))
    seen = platforms_of(flakes)
    widened = tuple(sorted({*shown.platforms, *seen})) if shown.platforms and seen else ()
    if widened != shown.platforms and read_platforms(body) == Platforms(shown.platforms):
        body = text.with_platforms(body, widened)
    if body != (issue.body or ""):
        change_issue(workspace, issue.number, "edited", body=body)
    written = widened if read_platforms(body) == Platforms(widened) else shown.platforms
    shown_issues(workspace.store).put(key, ShownIssue(platforms=written, digest=digest))


def look_at(workspace: Workspace, number: int) -> tuple[IssuePayload | None, Quarantine | None]:
    """The issue as it is now, and its record brought up to date: a webhook may be late or lost."""
    try:
        issue = workspace.forge.issue(number)
    except (NotFound, Gone):
        return None, _record_loss(workspace, number)
    if issue.number != number:  # transferred: GitHub redirects to the other repository
        return None, _record_loss(workspace, number)
    return issue, _record(workspace, issue, "read")


def change_issue(workspace: Workspace, number: int, action: str, **fields: str) -> Quarantine | None:
    issue = workspace.forge.update_issue(number, **fields)
    return _record(workspace, issue, action)


def _record(workspace: Workspace, issue: IssuePayload, action: str) -> Quarantine | None:
    def changed(before: Quarantine | None) -> Quarantine | None:
        # A person's edit is `track`'s to accept, since it checks their access.
        if before is None or not (before.by_whyred or action != "read" or issue.state != "open"):
            return before
        return changed_record(workspace.config.limits, before, issue, action)

    quarantine = workspace.store.quarantines().update(padded(issue.number), changed)
    publish(workspace.store, workspace.outbox, issue.number)
    return quarantine


def _record_loss(workspace: Workspace, number: int) -> Quarantine | None:
    def lost(before: Quarantine | None) -> Quarantine | None:
        closed_at = (before and before.closed_at) or workspace.now()
        return before and before.model_copy(
            update={"is_open": False, "detached": "deleted", "closed_at": closed_at}
        )

    quarantine = workspace.store.quarantines().update(padded(number), lost)
    publish(workspace.store, workspace.outbox, number)
    return quarantine


def _traceback(store: Store, flake: Flake) -> tuple[str, ...]:
    cause = trusted_cause(flake)
    for sighting in sorted(trusted_evidence(flake), key=lambda sighting: sighting.cause != cause):
        diagnosis = store.diagnoses().get(padded(sighting.job.job_id))
        failure = diagnosis and diagnosis.failure(cause.signature)
        if failure and failure.excerpt_lines:
            return failure.excerpt_lines
    retried = tracebacks(store).get(flake.key)
    return retried.lines if retried else ()


def _owners(workspace: Workspace, flakes: Sequence[Flake]) -> Sequence[str]:
    named = (cause.file or (cause.test or "").rpartition("::")[0] for cause in map(trusted_cause, flakes))
    paths = [repository_path(name.partition("::")[0]) for name in named if "." in name]
    try:
        return fetch_owners(workspace.forge, paths)
    except Refused:  # the issue is worth more than its list of owners
        return ()
