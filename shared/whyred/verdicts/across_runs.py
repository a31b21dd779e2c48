"""Several workflows that fail alike on one commit have one cause."""

from collections.abc import Iterable

from whyred.model.run import RunCause, RunSummary


def distinct_causes(summaries: Iterable[RunSummary]) -> list[tuple[RunSummary, RunCause]]:
    """Return each cause with its jobs in all the runs, and the run in which it failed most tests."""
    alike: dict[object, list[tuple[RunSummary, RunCause]]] = {}
    for summary in summaries:
        for found in summary.causes:
            # The merge queue tests another commit, and a vague line matches no other job's.
            key = (found.cause.signature, found.verdict, summary.run.is_queued)
            is_specific = found.cause.signature and not found.cause.generic
            alike.setdefault(key if is_specific else object(), []).append((summary, found))
    merged = []
    for group in alike.values():
        summary, widest = max(group, key=lambda pair: pair[1].test_count)
        jobs = dict.fromkeys([*widest.jobs, *(job for _, found in group for job in found.jobs)])
        merged.append((summary, widest.model_copy(update={"jobs": tuple(jobs)})))
    return merged
