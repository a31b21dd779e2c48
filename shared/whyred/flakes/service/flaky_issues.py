"""Files, closes and reopens the issues that quarantine flaky tests. `life_cycle.py` decides when."""

from datetime import datetime

from whyred.alerts.service.forge_posts import create_comment_once, create_issue_once
from whyred.clock import timestamp
from whyred.config.schema import Config
from whyred.flakes.quarantine import filing
from whyred.flakes.quarantine import issue_text as text
from whyred.flakes.quarantine.life_cycle import (
    CloseIssue,
    ExtendIssue,
    FileIssue,
    IssueFacts,
    LeaveIssue,
    ReopenIssue,
    decide_closing,
    decide_issue,
    title_signatures,
)
from whyred.flakes.quarantine.titles import disabling_title
from whyred.flakes.service.flaky_issue_body import IssueBodies
from whyred.flakes.service.issue_mirror import IssueMirror
from whyred.flakes.service.quarantine_tally import count_passes
from whyred.flakes.service.quarantines import Filing, filings, publish
from whyred.hashing import short_hash
from whyred.messages.outbox import Outbox
from whyred.model.flake import Flake, Quarantine, QuarantinedTest
from whyred.ports.forge import Forge
from whyred.store.partitions import Store, padded
from whyred.telemetry import logger

LABELS = ("flaky",)


class FlakyIssues:
    def __init__(self, config: Config, store: Store, forge: Forge, outbox: Outbox) -> None:
        self._config, self._store, self._forge, self._outbox = config, store, forge, outbox
        self._mirror = IssueMirror(config.limits, store, forge, outbox)
        self._bodies = IssueBodies(store, forge, self._mirror, outbox.repository)

    def show_flake(self, key: str) -> None:
        """Give the flake an open issue if it should have one, or file the issue that a person asked for."""
        if not self._config.github.flaky_issues:
            return
        flake = self._store.flakes().get(key)
        if (pending := filings(self._store).get(key)) and (flake or pending.requested_by):
            self._finish_filing(key, pending, flake, is_retry=True)
        if flake is None:
            return
        match decision := decide_issue(flake, self._facts_for(flake)):
            case FileIssue():
                self._file(flake, decision)
            case ExtendIssue():
                self._extend(decision.issue, decision.test)
            case ReopenIssue():
                self._reopen(decision)
            case LeaveIssue():
                logger.info("the flake gets no issue", flake=key, reason=decision.value)

    def show_quarantine(self, number: int) -> None:
        """Close the issue if that is due, and otherwise bring its text up to date."""
        if not self._config.github.flaky_issues:
            return
        quarantine = count_passes(self._store, self._outbox, number)
        if quarantine is None or quarantine.closed_at:
            return
        if problem := quarantine.problem:
            self._comment(number, f"problem#{short_hash(problem, 16)}", text.problem_comment(problem))
        if isinstance(self._closing(quarantine), CloseIssue):
            self._close(number)
        else:
            self._bodies.refresh(quarantine)

    def _facts_for(self, flake: Flake) -> IssueFacts:
        if filing.entry_for(flake) is None:  # most flakes, and nothing else matters for them
            return IssueFacts()
        store = self._store
        quarantines = store.quarantines().query()
        runs = store.runs().get_many(padded(sighting.job.run_id) for sighting in flake.evidence)
        live = (each for branch in store.branches().items() for each in store.live_incidents(branch).query())
        return IssueFacts(
            quarantines=quarantines,
            title_flakes=store.flakes().get_many(key for q in quarantines for key in title_signatures(q)),
            run_starts={run.id: run.created_at for run in runs.values()},
            is_open_incident=any(each.ending is None and flake.key in each.keys for each in live),
        )

    def _file(self, flake: Flake, decision: FileIssue) -> None:
        if not self._store.spend(
            "flaky-issues", on=flake.key, limit=self._config.limits.flaky_issues_per_day
        ):
            logger.info("the flake gets no issue", flake=flake.key, reason="today's limit is reached")
            return
        pending = Filing(
            key=f"flake#{flake.key}#{decision.generation}",
            title=disabling_title(decision.test.test),
            test=decision.test,
            platforms=filing.platforms_of([flake]),
        )
        filings(self._store).put(flake.key, pending)
        self._finish_filing(flake.key, pending, flake, is_retry=False)

    def _finish_filing(self, key: str, pending: Filing, flake: Flake | None, *, is_retry: bool) -> None:
        store, tests, began = self._store, (pending.test,), self._store.now()
        report = (
            self._bodies.report(tests, [flake])
            if flake
            else text.requested_report(pending.test, pending.requested_by or "")
        )
        body = text.new_body(pending.platforms, report)
        created = create_issue_once(store, self._forge, pending.key, pending.title, body, LABELS)
        record = Quarantine(
            issue=created.number,
            url=created.url,
            title=pending.title,
            is_open=True,
            tests=tests,
            platforms=pending.platforms,
            by_whyred=True,
            requested_by=pending.requested_by,
            opened_at=began,
            updated_at=datetime.fromtimestamp(0, began.tzinfo),  # GitHub's clock, not ours, orders deliveries
        )
        store.quarantines().update(
            padded(created.number), lambda before: before if before and before.by_whyred else record
        )
        # After a retry, the issue may hold the text of the earlier try.
        self._bodies.remember(
            created.number, pending.platforms, (tests, [flake]) if flake and not is_retry else None
        )
        self._mirror.read(created.number)  # its webhooks were ignored while it had no record
        filings(store).delete(key)

    def _extend(self, number: int, test: QuarantinedTest) -> None:
        def extended(before: Quarantine | None) -> Quarantine | None:
            return before and (filing.with_entry if before.by_whyred else filing.measured)(before, test)

        after = self._store.quarantines().update(padded(number), extended)
        publish(self._store, self._outbox, number)
        if after:
            self._bodies.refresh(after)

    def _reopen(self, decision: ReopenIssue) -> None:
        number = decision.issue
        issue, quarantine = self._mirror.read(number)
        if issue is None or quarantine is None or quarantine.detached:
            return
        if closed_at := quarantine.closed_at:
            if decision.relapse.at <= closed_at:  # it was closed again, and that webhook is still to come
                return
            self._extend(number, decision.test)
            comment = text.relapse_comment(decision.relapse, self._outbox.repository)
            self._comment(number, f"relapse#{timestamp(closed_at)}", comment)
            self._mirror.change(number, "reopened", state="open")
        self._extend(number, decision.test)

    def _closing(self, quarantine: Quarantine | None) -> CloseIssue | LeaveIssue:
        names = [test.test for test in quarantine.tests] if quarantine else []
        return decide_closing(
            quarantine, self._store.now(), self._store.flake_rulings().get_many(names).values()
        )

    def _close(self, number: int) -> None:
        _, quarantine = self._mirror.read(number)  # a person may have changed it meanwhile
        decision = self._closing(quarantine)
        if quarantine is None or isinstance(decision, LeaveIssue):
            return
        match decision:
            case CloseIssue.RECOVERED:
                comment = text.recovery_comment(quarantine)
            case CloseIssue.EXPIRED:
                comment = text.expiry_comment(quarantine)
            case CloseIssue.NOT_FLAKY:
                comment = text.not_flaky_comment()
        self._comment(number, f"closing#{timestamp(quarantine.opened_at)}", comment)
        self._store.quarantines().update(
            padded(number), lambda before: before and before.model_copy(update={"retired": True})
        )
        self._mirror.change(number, "closed", state="closed", state_reason="completed")

    def _comment(self, number: int, key: str, body: str) -> None:
        create_comment_once(self._store, self._forge, key, number, body)
