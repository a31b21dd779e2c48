"""Files, closes and reopens the issues that quarantine flaky tests."""

from datetime import datetime

from whyred.alerts.service.forge_posts import create_comment_once, create_issue_once
from whyred.clock import timestamp
from whyred.flakes.quarantine import filing
from whyred.flakes.quarantine import issue_text as text
from whyred.flakes.quarantine.reenabling import has_recovered, is_relapse
from whyred.flakes.quarantine.silencing import in_force
from whyred.flakes.quarantine.titles import disabling_title
from whyred.flakes.service.flaky_issue_body import (
    ShownIssue,
    change_issue,
    digest_of,
    flakes_of,
    look_at,
    refresh_body,
    report_for,
    shown_issues,
)
from whyred.flakes.service.quarantine_tally import count_passes
from whyred.flakes.service.quarantines import Filing, filings, publish
from whyred.hashing import short_hash
from whyred.messages.notices import FlakeChanged, QuarantineChanged
from whyred.model.flake import Flake, Quarantine, QuarantinedTest, Sighting
from whyred.pipeline.workspace import Workspace
from whyred.store.partitions import padded
from whyred.telemetry import logger

LABELS = ("flaky",)


def show_flake(notice: FlakeChanged, workspace: Workspace) -> None:
    flake = workspace.store.flakes().get(notice.key) if workspace.config.github.flaky_issues else None
    if flake is None:
        return
    if pending := filings(workspace.store).get(flake.key):
        _finish_filing(workspace, flake, pending, is_retry=True)
    entry = filing.entry_for(flake)
    if entry is None:
        return
    quarantines = workspace.store.quarantines().query()
    # Newest last, and those that are still open after all others.
    named = sorted((q for q in quarantines if filing.names_test(q, entry)), key=lambda q: not q.closed_at)
    latest = named[-1] if named else None
    if latest and latest.closed_at is None:
        _extend(workspace, latest, entry)
    elif _is_broken_now(workspace, flake):
        logger.info("Flake %s is not quarantined while it is an open incident", flake.key)
    elif latest is None:
        _file_or_join(workspace, flake, entry, quarantines)
    elif relapse := _relapse(workspace, flake, max(q.closed_at or q.opened_at for q in named)):
        # A person's issue excuses every error, so only what whyred itself closed does it open again.
        if not latest.detached and (latest.by_whyred or latest.retired):
            _reopen(workspace, latest, entry, relapse)
        else:
            _file(workspace, flake, entry, generation=len(named))


def show_quarantine(notice: QuarantineChanged, workspace: Workspace) -> None:
    if not workspace.config.github.flaky_issues:
        return
    quarantine = count_passes(workspace.store, workspace.outbox, notice.issue)
    if quarantine is None or quarantine.closed_at:
        return
    if quarantine.problem:
        key = "problem#" + short_hash(quarantine.problem, 16)
        create_comment_once(
            workspace.store, workspace.forge, key, quarantine.issue, text.problem_comment(quarantine.problem)
        )
    if _is_due(quarantine, workspace.now()):
        _close(workspace, quarantine.issue)
    else:
        refresh_body(workspace, quarantine)


def _is_broken_now(workspace: Workspace, flake: Flake) -> bool:
    """It fails more often than chance explains, and a quarantine would hide that."""
    store = workspace.store
    incidents = (
        found for branch in store.branches().items() for found in store.live_incidents(branch).query()
    )
    return any(incident.ending is None and flake.key in incident.keys for incident in incidents)


def _relapse(workspace: Workspace, flake: Flake, closed_at: datetime) -> Sighting | None:
    for sighting in filing.trusted_evidence(flake):
        run = workspace.store.runs().get(padded(sighting.job.run_id)) if sighting.at > closed_at else None
        if is_relapse(sighting, run_created_at=run.created_at if run else sighting.at, closed_at=closed_at):
            return sighting
    return None


def _file_or_join(
    workspace: Workspace, flake: Flake, entry: QuarantinedTest, quarantines: list[Quarantine]
) -> None:
    for quarantine in quarantines:
        if quarantine.by_whyred and quarantine.is_open and len(quarantine.tests) < filing.MOST_TESTS:
            founders = flakes_of(workspace.store, quarantine.tests[:1])
            if any(filing.has_one_cause(flake, founder) for founder in founders):
                _extend(workspace, quarantine, entry)
                return
    _file(workspace, flake, entry, generation=0)


def _file(workspace: Workspace, flake: Flake, entry: QuarantinedTest, *, generation: int) -> None:
    limit = workspace.config.limits.flaky_issues_per_day
    if not workspace.store.spend("flaky-issues", on=flake.key, limit=limit):
        logger.info("Flake %s gets its issue when it fails on another day: today's are spent", flake.key)
        return
    pending = Filing(
        key=f"flake#{flake.key}#{generation}",
        title=disabling_title(entry.test),
        test=entry,
        platforms=filing.platforms_of([flake]),
    )
    filings(workspace.store).put(flake.key, pending)
    _finish_filing(workspace, flake, pending, is_retry=False)


def _finish_filing(workspace: Workspace, flake: Flake, pending: Filing, *, is_retry: bool) -> None:
    store, tests, began = workspace.store, (pending.test,), workspace.now()
    body = text.new_body(pending.platforms, report_for(workspace, tests, [flake]))
    created = create_issue_once(workspace.store, workspace.forge, pending.key, pending.title, body, LABELS)
    key = padded(created.number)
    record = Quarantine(
        issue=created.number,
        url=created.url,
        title=pending.title,
        is_open=True,
        tests=tests,
        platforms=pending.platforms,
        by_whyred=True,
        opened_at=began,
        updated_at=datetime.fromtimestamp(0, began.tzinfo),  # GitHub's clock, not ours, orders deliveries
    )
    store.quarantines().update(key, lambda before: before if before and before.by_whyred else record)
    digest = None if is_retry else digest_of(workspace, tests, [flake])
    shown_issues(store).put(key, ShownIssue(platforms=pending.platforms, digest=digest))
    look_at(workspace, created.number)  # its webhooks were passed over while it had no record
    filings(store).delete(flake.key)


def _extend(workspace: Workspace, quarantine: Quarantine, entry: QuarantinedTest) -> None:
    def extended(before: Quarantine | None) -> Quarantine | None:
        return before and (
            filing.with_entry(before, entry) if before.by_whyred else filing.measured(before, entry)
        )

    after = workspace.store.quarantines().update(padded(quarantine.issue), extended)
    publish(workspace.store, workspace.outbox, quarantine.issue)
    if after:
        refresh_body(workspace, after)


def _reopen(workspace: Workspace, closed: Quarantine, entry: QuarantinedTest, relapse: Sighting) -> None:
    issue, quarantine = look_at(workspace, closed.issue)
    if issue is None or quarantine is None or quarantine.detached:
        return
    if quarantine.closed_at:
        if relapse.at <= quarantine.closed_at:  # it was closed once more, and that webhook is still to come
            return
        _extend(workspace, quarantine, entry)
        comment = text.relapse_comment(relapse, workspace.repository)
        create_comment_once(
            workspace.store,
            workspace.forge,
            f"relapse#{timestamp(quarantine.closed_at)}",
            issue.number,
            comment,
        )
        change_issue(workspace, issue.number, "reopened", state="open")
    _extend(workspace, quarantine, entry)


def _is_due(quarantine: Quarantine | None, now: datetime) -> bool:
    if quarantine is None or not quarantine.is_open:
        return False
    return has_recovered(quarantine) or not in_force(quarantine, now)


def _close(workspace: Workspace, number: int) -> None:
    _, quarantine = look_at(workspace, number)
    if quarantine is None or not _is_due(quarantine, workspace.now()):
        return
    comment = text.expiry_comment(quarantine) if quarantine.job else text.recovery_comment(quarantine)
    create_comment_once(
        workspace.store, workspace.forge, f"closing#{timestamp(quarantine.opened_at)}", number, comment
    )
    workspace.store.quarantines().update(
        padded(number), lambda before: before and before.model_copy(update={"retired": True})
    )
    change_issue(workspace, number, "closed", state="closed", state_reason="completed")
