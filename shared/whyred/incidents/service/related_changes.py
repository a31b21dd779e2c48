"""Notes which failures of flaky tests began with a change to the code under the test."""

from whyred.flakes.changes import commit_range, explains_coming_and_going
from whyred.flakes.service.changes import ChangeReader
from whyred.incidents.service.directory import FamilyDirectory
from whyred.incidents.service.lone_failures import family_state_of
from whyred.messages.lookups import LoneFailuresDue, ResultsNoted
from whyred.messages.outbox import Outbox
from whyred.model.family import ResultNote, Span
from whyred.ports.forge import Forge
from whyred.store.partitions import Store


def note_related_changes(
    message: LoneFailuresDue, directory: FamilyDirectory, store: Store, forge: Forge, outbox: Outbox
) -> None:
    """This runs while a first failure waits, so that the branch's writer need not ask GitHub."""
    changes, notes = ChangeReader(store, forge), []
    for failure in message.failures:
        state = family_state_of(failure, message.branch, directory, store)
        own = [span for span in state.spans if span.sample.job_id == failure.result.job_id]
        found = [span.key for span in own if not span.related and _is_related(span, store, changes)]
        if found:
            keys = sorted({*found, *(span.key for span in own if span.related)})
            notes.append(ResultNote(result=failure.result, related=tuple(keys)))
    if notes:
        noted = ResultsNoted(**outbox.envelope, branch=message.branch, notes=tuple(notes))
        outbox.to_track(noted, message.scope)


def _is_related(span: Span, store: Store, changes: ChangeReader) -> bool:
    good = span.last_good
    if not (span.is_open and span.cause.test and good and good.sha != span.first.sha):
        return False
    if store.flakes().get(span.key) is None:
        return False
    commits = commit_range(good.sha, span.first.sha)
    return explains_coming_and_going(changes.read([commits]).get(commits), None, span.cause)
