"""What failed in this run, on this pull request or on this commit, and is it the change's fault?"""

import re
from collections.abc import Iterator

from whyred.addresses import parse_address
from whyred.errors import BadInput
from whyred.model.incident import Ending, Incident
from whyred.model.repository import Commit
from whyred.model.result import Outcome
from whyred.model.run import Run, RunSummary
from whyred.oncall.questions.incidents import MOST_LIVE, HandledIncident, index_rows, with_handling
from whyred.oncall.questions.names import Ambiguous, NothingNamed, nearest_names, number_in, typed
from whyred.oncall.questions.reader import Answer, Reader, newest_first
from whyred.oncall.questions.results import BriefResult, Tally, results_of, standing, tally
from whyred.store.partitions import padded

MOST_ATTEMPTS = 51
MOST_FAILED_RUNS = 300
_MOST_RUNS_SHOWN = 50
_MOST_INCIDENTS = 50


class RunAnswer(Answer):
    run: Run
    attempt: int
    attempts: int
    conclusion: str | None  # None: it has not finished
    jobs: Tally
    summary: RunSummary | None  # None: no job is known to have failed in this attempt
    earlier: tuple[RunSummary, ...]  # attempts before it that failed


class PullAnswer(Answer):
    number: int
    sha: str  # its newest commit that ran
    jobs: Tally
    summaries: tuple[RunSummary, ...]
    running: tuple[str, ...]


class CommitAnswer(Answer):
    commit: Commit
    branches: tuple[str, ...]  # the watched ones that hold it
    jobs: Tally
    failed: tuple[BriefResult, ...]
    summaries: tuple[RunSummary, ...]  # of the runs of those
    began: tuple[HandledIncident, ...]  # whose first bad commit it is
    suspected: tuple[HandledIncident, ...]  # that began later, with it among the suspects
    fixed: tuple[HandledIncident, ...]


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
    failed = {
        each.attempt: each for each in reader.store.summaries().query(padded(run_id), limit=MOST_ATTEMPTS)
    }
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
    )


def pull_answer(reader: Reader, text: str) -> PullAnswer:
    address = parse_address(text)
    number = address.pull if address and address.pull else number_in(text, "pull request number")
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
        summaries=state.summaries if state else (),
        running=running,
    )


def commit_answer(reader: Reader, text: str) -> CommitAnswer:
    """By SHA, the start of one, an address, or the name of a watched branch for its head."""
    sha = _find_sha(reader, text)
    placed = reader.store.commits().query(f"{sha}#", limit=_MOST_RUNS_SHOWN)
    branches = tuple(commit.branch for commit in placed if commit.seq is not None)
    results = results_of(reader, sha)
    results = standing([result for result in results if result.branch] or results)
    failed = [result for result in results if result.outcome is Outcome.FAILED]
    summaries = [
        summary
        for run_id in sorted({result.run_id for result in failed})[:_MOST_RUNS_SHOWN]
        for summary in reader.store.summaries().query(padded(run_id), descending=True, limit=1)
    ]
    incidents = [with_handling(reader, each) for each in _incidents_near(reader, sha, branches)]
    began = [each for each in incidents if sha in (each.began.sha, each.first_bad.sha)]
    return CommitAnswer(
        repository=reader.repository,
        freshness=reader.freshness,
        commit=placed[0] if placed else Commit(sha=sha),
        branches=branches,
        jobs=tally(results),
        failed=tuple(failed),
        summaries=tuple(summaries),
        began=tuple(began),
        suspected=tuple(each for each in incidents if each not in began and _suspects(each, sha)),
        fixed=tuple(each for each in incidents if each.facts.fix_sha == sha),
    )


def recent_summaries(reader: Reader, most: int = MOST_FAILED_RUNS) -> Iterator[RunSummary]:
    """Attempts with a failed job, of every kind of run, newest run first."""
    return (summary for _, summary in newest_first(reader.store.summaries(), most=most))


def _unfinished(reader: Reader, runs: list[Run]) -> tuple[str, ...]:
    attempts = reader.store.attempts()
    return tuple(sorted({run.workflow for run in runs if not attempts.query(padded(run.id), limit=1)}))


def _one_slip_apart(one: str, other: str) -> bool:
    # Run ids of one week share most digits, so being close means little.
    shorter, longer = sorted((one, other), key=len)
    return any(longer[:index] + longer[index + 1 :] == shorter for index in range(len(longer)))


def _suspects(incident: Incident, sha: str) -> bool:
    return bool(incident.investigation and any(each.sha == sha for each in incident.investigation.suspects))


def _incidents_near(reader: Reader, sha: str, branches: tuple[str, ...]) -> list[Incident]:
    found = {
        incident.id: incident
        for branch in branches
        for incident in reader.store.live_incidents(branch).query(limit=MOST_LIVE)
        if incident.ending is not Ending.WITHDRAWN
    }
    named = [row.id for row in index_rows(reader) if sha in (row.first_bad_sha, row.fixed_sha)]
    older = (reader.store.incidents().get(each) for each in named[:_MOST_INCIDENTS] if each not in found)
    return [*found.values(), *filter(None, older)]


def _find_sha(reader: Reader, text: str) -> str:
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
