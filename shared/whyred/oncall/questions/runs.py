"""What failed in this run, on this pull request or on this commit, and is it the change's fault?"""

import re
from collections.abc import Iterator, Sequence

from whyred.addresses import parse_address
from whyred.errors import BadInput
from whyred.model.blame import Suspect
from whyred.model.incident import Ending, Incident, IncidentKind
from whyred.model.repository import Commit, PlacedCommit
from whyred.model.result import Outcome
from whyred.model.run import Run, RunSummary
from whyred.oncall.questions.hindsight import flaky_signatures, with_hindsight
from whyred.oncall.questions.incidents import (
    MOST_LISTED,
    MOST_LIVE,
    HandledIncident,
    episodes_of,
    incidents_of_rows,
    index_rows,
    with_handlings,
)
from whyred.oncall.questions.names import Ambiguous, NothingNamed, nearest_names, number_in, typed
from whyred.oncall.questions.reader import Answer, Reader, newest_first
from whyred.oncall.questions.results import BriefResult, Tally, results_of, standing, tally
from whyred.store.partitions import padded

MOST_ATTEMPTS = 51
MOST_FAILED_RUNS = 300
_MOST_RUNS_SHOWN = 50
_MOST_INCIDENTS = 50
_LONGEST_RANGE = 250  # commits from a suspect to the first one on which its job ran


class RunAnswer(Answer):
    run: Run
    attempt: int
    attempts: int
    conclusion: str | None  # None: it has not finished
    jobs: Tally
    summary: RunSummary | None  # None: no job is known to have failed in this attempt
    earlier: tuple[RunSummary, ...]  # attempts before it that failed
    flaky: tuple[str, ...] = ()  # the signatures in these runs that are known flakes


class PullAnswer(Answer):
    number: int
    sha: str  # its newest commit that ran
    jobs: Tally
    summaries: tuple[RunSummary, ...]
    running: tuple[str, ...]
    flaky: tuple[str, ...] = ()  # the signatures in these runs that are known flakes


class CommitAnswer(Answer):
    commit: Commit
    branches: tuple[str, ...]  # the watched ones that hold it
    jobs: Tally
    failed: tuple[BriefResult, ...]
    summaries: tuple[RunSummary, ...]  # of the runs of those
    overtaken: tuple[RunSummary, ...] = ()  # of runs whose failed jobs passed when they ran again
    began: tuple[HandledIncident, ...]  # whose first bad commit it is
    suspected: tuple[HandledIncident, ...]  # that began later, with it among the suspects
    fixed: tuple[HandledIncident, ...]
    flaky: tuple[str, ...] = ()  # the signatures in these runs that are known flakes


def run_answer(reader: Reader, text: str, attempt: int | None = None) -> RunAnswer:
    address = parse_address(text)
    run_id = address.run_id if address and address.run_id else number_in(text, "run id")
    run = reader.store.runs().get(padded(run_id))
    if run is None:
        recent = [str(summary.run.id) for summary in recent_summaries(reader, most=100)]
        near = [each for each in nearest_names(str(run_id), recent) if _one_slip_apart(each, str(run_id))]
        raise NothingNamed(f"No run {run_id} is stored", near, "The id is the number in the run's address.")
    finished = {
        each.number: each for each in reader.store.attempts().query(padded(run_id), limit=MOST_ATTEMPTS)
    }
    summaries = with_hindsight(reader, reader.store.summaries().query(padded(run_id), limit=MOST_ATTEMPTS))
    failed = {each.attempt: each for each in summaries}
    results = [result for result in results_of(reader, run.sha) if result.run_id == run_id]
    attempts = max([1, *finished, *failed, *(result.attempt for result in results)])
    number = attempt or (address and address.attempt) or attempts
    if number > attempts:
        raise NothingNamed(f"Run {run_id} has no attempt {number}", hint=f"Its latest is {attempts}.")
    return RunAnswer(
        repository=reader.repository,
        freshness=reader.freshness,
        run=run,
        attempt=number,
        attempts=attempts,
        conclusion=finished[number].conclusion if number in finished else None,
        jobs=tally(standing(result for result in results if result.attempt <= number)),
        summary=failed.get(number),
        earlier=tuple(summary for each, summary in failed.items() if each < number),
        flaky=_flaky_in(reader, summaries),
    )


def pull_answer(reader: Reader, text: str) -> PullAnswer:
    number = pull_number(text)
    state = reader.store.pulls().get(padded(number))
    runs = reader.store.pull_runs(number).query(descending=True, limit=_MOST_RUNS_SHOWN)
    if state is None and not runs:
        raise NothingNamed(f"No run of pull request #{number} is stored")
    sha = state.sha if state else runs[0].sha
    runs = [run for run in runs if run.sha == sha]
    ids = {run.id for run in runs}
    running = state.running if state else _unfinished(reader, runs)
    return PullAnswer(
        repository=reader.repository,
        freshness=reader.freshness,
        number=number,
        sha=sha,
        jobs=tally(standing(result for result in results_of(reader, sha) if result.run_id in ids)),
        summaries=with_hindsight(reader, state.summaries) if state else (),
        running=running,
        flaky=_flaky_in(reader, state.summaries if state else ()),
    )


def pull_number(text: str) -> int:
    address = parse_address(text)
    return address.pull if address and address.pull else number_in(text, "pull request number")


def incidents_of_pull(reader: Reader, number: int) -> list[HandledIncident]:
    """Return those of the newest incidents whose range holds a commit of this pull request."""
    incidents = incidents_of_rows(reader, index_rows(reader, most=MOST_LISTED))
    return [each for each in incidents if any(suspect.pull == number for suspect in _suspects_of(each))]


def commit_answer(reader: Reader, text: str) -> CommitAnswer:
    """Find a commit by its SHA, the start of that, its address, or the watched branch whose head it is."""
    sha = find_sha(reader, text)
    placed = reader.store.commits().query(f"{sha}#", limit=_MOST_RUNS_SHOWN)
    branches = tuple(commit.branch for commit in placed if commit.seq is not None)
    results = results_of(reader, sha)
    every = [result for result in results if result.branch] or results
    results = standing(every)
    failed = [result for result in results if result.outcome is Outcome.FAILED]
    failing_runs = {result.run_id for result in failed}
    overtaken_runs = {result.run_id for result in every if result.outcome is Outcome.FAILED} - failing_runs
    incidents = with_handlings(reader, _incidents_near(reader, sha, placed))
    began = [
        each for each in incidents if sha in (each.began.sha, *(e.first_bad_sha for e in each.facts.episodes))
    ]
    summaries, overtaken = _last_failures(reader, failing_runs), _last_failures(reader, overtaken_runs)
    return CommitAnswer(
        repository=reader.repository,
        freshness=reader.freshness,
        commit=placed[0] if placed else Commit(sha=sha),
        branches=branches,
        jobs=tally(results),
        failed=tuple(failed),
        summaries=summaries,
        overtaken=overtaken,
        flaky=_flaky_in(reader, (*summaries, *overtaken)),
        began=tuple(began),
        suspected=tuple(each for each in incidents if each not in began and _suspects(each, sha)),
        fixed=tuple(each for each in incidents if _was_fixed_by(each, sha)),
    )


def incidents_of_commit(reader: Reader, sha: str) -> list[HandledIncident]:
    """Return the incidents that began on a commit, that it is suspected of, or that it fixed."""
    answer = commit_answer(reader, sha)
    return [*answer.began, *answer.suspected, *answer.fixed]


def recent_summaries(reader: Reader, most: int = MOST_FAILED_RUNS) -> Iterator[RunSummary]:
    """Yield the attempts that had a failed job, on any branch or pull request, newest run first."""
    return (summary for _, summary in newest_first(reader.store.summaries(), most=most))


def _flaky_in(reader: Reader, summaries: Sequence[RunSummary]) -> tuple[str, ...]:
    return flaky_signatures(reader, (found.cause.signature for each in summaries for found in each.causes))


def _last_failures(reader: Reader, run_ids: set[int]) -> tuple[RunSummary, ...]:
    """Return the summary of each run's last attempt that had a failure."""
    stored = reader.store.summaries()
    newest = (
        stored.query(padded(each), descending=True, limit=1) for each in sorted(run_ids)[:_MOST_RUNS_SHOWN]
    )
    return with_hindsight(reader, [summary for found in newest for summary in found])


def _unfinished(reader: Reader, runs: list[Run]) -> tuple[str, ...]:
    attempts = reader.store.attempts()
    return tuple(sorted({run.workflow for run in runs if not attempts.query(padded(run.id), limit=1)}))


def _one_slip_apart(one: str, other: str) -> bool:
    # Run ids of one week share most digits, so being close means little.
    shorter, longer = sorted((one, other), key=len)
    return any(longer[:index] + longer[index + 1 :] == shorter for index in range(len(longer)))


def _was_fixed_by(incident: HandledIncident, sha: str) -> bool:
    return any(episode.ended and episode.ended.sha == sha for episode in incident.facts.episodes)


def _suspects(incident: Incident, sha: str) -> bool:
    return any(each.sha == sha for each in _suspects_of(incident))


def _suspects_of(incident: Incident) -> list[Suspect]:
    """Of all its episodes."""
    suspects = incident.investigation.suspects if incident.investigation else ()
    return [*suspects, *(past.suspect for past in incident.earlier if past.suspect)]


def _incidents_near(reader: Reader, sha: str, placed: Sequence[PlacedCommit]) -> list[Incident]:
    """Return the incidents that may have to do with a commit. One that it caused may begin on a later one."""
    found: dict[str, Incident] = {}
    distances = {sha: 0}
    for branch, seq in ((each.branch, each.seq) for each in placed if each.seq is not None):
        found |= reader.store.live_incidents(branch).items(limit=MOST_LIVE)
        later = reader.store.history(branch).query(first=padded(seq), limit=_LONGEST_RANGE)
        distances |= {commit.sha: distance for distance, commit in enumerate(later)}
    nearest_first = sorted(
        (0 if episode.fixed_sha == sha else distances[episode.first_bad_sha], row.id)
        for row in index_rows(reader)
        for episode in episodes_of(row)
        if row.id not in found and (episode.fixed_sha == sha or episode.first_bad_sha in distances)
    )
    found |= reader.store.incidents().get_many([each for _, each in nearest_first[:_MOST_INCIDENTS]])
    return [
        incident
        for incident in found.values()
        if incident.ending is not Ending.WITHDRAWN and incident.kind is IncidentKind.BREAK
    ]


def find_sha(reader: Reader, text: str) -> str:
    address = parse_address(text)
    name = address.sha if address and address.sha else typed(text, "commit")
    if head := reader.branches.get(reader.branch_name() if name.upper() == "HEAD" else name):
        return head.head
    prefix = name.lower()
    if not re.fullmatch("[0-9a-f]{4,64}", prefix):
        raise BadInput(f"{name!r} is not a commit: give 4 or more digits of its SHA, or a watched branch")
    found = {commit.sha: commit.title for commit in reader.store.commits().query(prefix, limit=20)}
    if not found and reader.store.results(prefix).query(limit=1):
        return prefix
    # Pull requests' commits are in no history, so a short SHA finds them only through a failed run.
    found = found or {
        each.run.sha: "" for each in recent_summaries(reader) if each.run.sha.startswith(prefix)
    }
    if len(found) > 1:
        choices = (f"{sha[:12]}  {title}" for sha, title in found.items())
        raise Ambiguous(f"More than one commit begins with {prefix}", choices)
    if not found:
        recent = reader.store.history(reader.branch_name()).query(descending=True, limit=200)
        near = nearest_names(prefix, [commit.sha[: max(7, len(prefix))] for commit in recent])
        raise NothingNamed(
            f"No commit begins with {prefix}", near, "A pull request's commit may need its full SHA."
        )
    return next(iter(found))
