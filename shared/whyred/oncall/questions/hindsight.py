"""Brings a run's verdicts up to date with what was learnt later, so that no two pages disagree.

A verdict is given when the run fails. Its cause may be found flaky only afterwards, or turn out to have
begun without any change to the code.
"""

from collections.abc import Iterable, Sequence

from whyred.model.run import RunCause, RunSummary, Verdict
from whyred.oncall.facts import NO_CODE_CHANGED, began_without_a_change
from whyred.oncall.questions.reader import Reader
from whyred.store.partitions import padded

_DOUBTED = (Verdict.NEW, Verdict.UNKNOWN)


def with_hindsight(reader: Reader, summaries: Sequence[RunSummary]) -> tuple[RunSummary, ...]:
    causes = [found for summary in summaries for found in summary.causes if found.verdict in _DOUBTED]
    flakes = reader.store.flakes().get_many({each.cause.signature for each in causes if each.cause.signature})
    incidents = reader.store.incidents().get_many({each.incident_id for each in causes if each.incident_id})

    def revised(found: RunCause, summary: RunSummary) -> RunCause:
        if found.verdict not in _DOUBTED:
            return found
        run, flake = summary.run, flakes.get(found.cause.signature or "")
        if flake and flake.flaky_since and run.created_at <= flake.flaky_since:
            # Only a failure that counts towards the flake is excused by it.
            sighting = reader.store.sightings(flake.key).get(padded(run.id))
            if sighting and not sighting.explained:
                return _judged(found, Verdict.FLAKY, "Later runs showed that it comes and goes.")
        incident = incidents.get(found.incident_id or "")
        if incident and incident.first_bad.sha == run.sha and began_without_a_change(incident):
            return _judged(found, Verdict.UNKNOWN, f"{NO_CODE_CHANGED}.")
        return found

    return tuple(
        summary.model_copy(update={"causes": tuple(revised(found, summary) for found in summary.causes)})
        for summary in summaries
    )


def flaky_signatures(reader: Reader, signatures: Iterable[str | None]) -> tuple[str, ...]:
    """Return those of the signatures that are known flakes. Each is also its flake's key."""
    flakes = reader.store.flakes().get_many(set(filter(None, signatures)))
    return tuple(sorted(key for key, flake in flakes.items() if flake.is_flaky))


def _judged(found: RunCause, verdict: Verdict, evidence: str) -> RunCause:
    return found.model_copy(update={"verdict": verdict, "evidence": evidence})
