"""What people ask for: a ruling on whether a test is flaky, and a quarantine.

Both only write the table and the queues, so that Slack gets its answer in time.
"""

from whyred.config.schema import Config
from whyred.errors import BadInput, CannotAct
from whyred.flakes.quarantine import filing
from whyred.flakes.quarantine.names import covers
from whyred.flakes.quarantine.titles import MAX_TITLE, disabling_title
from whyred.flakes.service.quarantines import Filing, filings
from whyred.flakes.service.records import FlakeRecords
from whyred.hashing import short_hash
from whyred.logs.redaction import plain_text
from whyred.messages.notices import FlakeChanged, QuarantineChanged
from whyred.messages.outbox import Outbox
from whyred.model.flake import Flake, QuarantinedTest
from whyred.model.result import Cause
from whyred.model.run import Scope
from whyred.store.partitions import Store

_MOST_ERRORS = 10  # of one test
_MOST_SUMMARIES = 100
_MOST_NAMED = 5


def apply_ruling(name: str, config: Config, store: Store, outbox: Outbox) -> None:
    """Make flakes, incidents, verdicts and issues agree with a ruling that was just stored or undone."""
    rulings = store.flake_rulings().get(name)
    known = {
        flake.key: flake.cause for flake in store.flakes().query() if name in (flake.key, flake.cause.test)
    }
    for cause in rulings.causes if rulings else ():
        known.setdefault((cause.test and cause.signature) or name, cause)
    causes = dict(list(known.items())[:_MOST_ERRORS])
    FlakeRecords(store, config, None, outbox).refresh(causes, causes)
    outbox.request_reviews(Scope(kind="branch", name=branch) for branch in store.branches().items())
    outbox.to_notify_many(
        QuarantineChanged(**outbox.envelope, issue=quarantine.issue)
        for quarantine in store.quarantines().query()
        if quarantine.is_open and any(test.test == name for test in quarantine.tests)
    )


def request_quarantine(
    test: str, by: str, config: Config, store: Store, outbox: Outbox, *, any_error: bool = False
) -> str:
    """Have `notify` file an issue that quarantines a test. Return what to tell the person, as plain text.

    It excuses the errors that the test has lately failed with, or with `any_error` every failure.
    """
    if not config.github.flaky_issues:
        raise CannotAct("a quarantine is a GitHub issue, and those are off: set github.flaky_issues = true")
    test = " ".join(plain_text(test).split())
    if not 0 < len(test) <= 4 * MAX_TITLE:
        raise BadInput(f"a test's name has 1 to {4 * MAX_TITLE:,} characters")
    flakes = [flake for flake in store.flakes().query() if _is_named(test, flake.cause)]
    entry = _entry(test, flakes, store, any_error=any_error)
    listed = [q for q in store.quarantines().query() if q.is_open and filing.names_test(q, entry)]
    if excusing := next((each for each in listed if filing.excuses_all_of(each, entry)), None):
        return f"{entry.test} is already quarantined, in {excusing.url}"
    key = f"requested#{short_hash(entry.test, 16)}"
    pending = Filing(
        key=f"{key}#{store.now():%Y%m%d%H%M}", title=disabling_title(entry.test), test=entry, requested_by=by
    )
    filings(store).update(key, lambda waiting: waiting or pending)
    outbox.to_notify(FlakeChanged(**outbox.envelope, key=key))
    known = f"for: {'; '.join(entry.reasons)} (also with other numbers, addresses or paths)"
    errors = "whatever it fails with" if any_error else known
    return f"whyred is quarantining {entry.test} in a GitHub issue, {errors}"


def _entry(test: str, flakes: list[Flake], store: Store, *, any_error: bool) -> QuarantinedTest:
    if any_error:
        return QuarantinedTest(test=test)
    causes = [filing.trusted_cause(flake) for flake in flakes if not flake.needs_forks]
    causes += [cause for cause in _branch_failures(store) if _is_named(test, cause)]
    causes = causes or [cause for cause in _recent_failures(store) if _is_named(test, cause)]
    names = sorted({cause.test for cause in causes if cause.test})
    if not names:
        raise BadInput(
            f"no recent failure of {test!r} is known, so there is no error to excuse. "
            "Check the name, or excuse every failure with `whyred quarantine add --any-error`"
        )
    if len(names) > 1 and test not in names:
        raise BadInput(f"{test!r} names more than one test: {', '.join(names[:_MOST_NAMED])}")
    name = test if test in names else names[0]
    reasons = {
        each.signature: filing.reason_of(each) for each in causes if each.test == name and each.signature
    }
    signatures = tuple(reasons)[:_MOST_ERRORS]
    rate = max((flake.rate for flake in flakes), default=0) or None
    return QuarantinedTest(
        test=name, signatures=signatures, reasons=tuple(map(reasons.__getitem__, signatures)), rate=rate
    )


def _branch_failures(store: Store) -> list[Cause]:
    states = (state for branch in store.branches().items() for state in store.cause_states(branch).query())
    return [state.episodes[-1].cause for state in states if state.episodes[-1].ending is None]


def _recent_failures(store: Store) -> list[Cause]:
    summaries = store.summaries().query(descending=True, limit=_MOST_SUMMARIES)
    return [found.cause for summary in summaries if not summary.run.fork for found in summary.causes]


def _is_named(test: str, cause: Cause) -> bool:
    return cause.test is not None and covers(test, cause.test)
