"""Finds an incident's suspects, its owners and what else changed. An outage only makes it incomplete."""

from collections.abc import Sequence
from dataclasses import replace

from whyred.blame.clues import Clues, find_clues
from whyred.blame.commands import as_the_job_ran
from whyred.blame.environment import changes_between, has_named_change, read_versions
from whyred.blame.output import failed_step_output
from whyred.blame.owners import owners_of
from whyred.blame.paths import FailureLocation, PathSources, in_directory, locate_failure, verified_file
from whyred.blame.service.handover import subject_of
from whyred.blame.service.ranges import commit_range
from whyred.blame.service.sources import Sources
from whyred.blame.suspects import rank_suspects
from whyred.category import Category
from whyred.incidents.families import shard_of
from whyred.logs.service.job_logs import JobLogs
from whyred.model.blame import Investigation
from whyred.model.incident import Incident
from whyred.model.result import JobRef
from whyred.ports.forge import Forge
from whyred.store.partitions import Store, padded
from whyred.wording import one_line

_MOST_OWNERS = 10


def investigate(incident: Incident, store: Store, forge: Forge, logs: JobLogs) -> Investigation:
    """The result is `pending` if the range has more diffs than one call fetches. The next call goes on."""
    earlier, sources = incident.investigation, Sources(store, forge, logs)
    if earlier and earlier.complete and not earlier.pending and earlier.subject == subject_of(incident):
        return earlier
    cause, sample, sha = incident.cause, incident.sample, incident.first_bad.sha
    run = store.runs().get(padded(sample.run_id))
    diagnosis = store.diagnoses().get(padded(sample.job_id))
    failure = diagnosis.failure(cause.signature) if diagnosis else None
    command = failure.reproduce if failure else incident.reproduce
    log = logs.stored(sample.job_id)
    output = failed_step_output(log or (), failure.line_number if failure else None)

    commits, size, recent = commit_range(incident, run, store)
    diffs = sources.diffs([commit.sha for commit in commits])
    workflow = sources.workflow(run.path, sha) if run else None
    is_in_code = cause.category != Category.INFRA
    files = {file.path for diff in diffs.values() for file in diff.files}
    paths = PathSources(
        output=output,
        files=files.union(sources.paths(sha) if is_in_code and (cause.file or cause.test) else ()),
        directory=workflow.directory(sample.job.partition(" / ")[2], incident.step) if workflow else None,
        job=sample.job,
    )
    clues = find_clues(
        cause,
        tests=incident.tests,
        excerpt=incident.excerpt,
        reproduce=command,
        workflow_path=run.path if run else None,
        file_line=failure.file_line if failure else None,
        output=output,
        job=f"{sample.job} {incident.step or ''}",
        directory=locate_failure(cause, command, paths).directory,
    )
    changes = _other_changes(incident, clues, store, sources, logs)
    ranking = rank_suspects(
        commits,
        diffs,
        clues,
        bounded=incident.last_good is not None,
        recent=recent,
        workflow=workflow,
        is_whole_range=size == len(commits) and not any(commit.may_follow_gap for commit in commits),
        has_outside_rival=has_named_change(changes, clues.error.tools | clues.nearby.tools),
    )
    location = FailureLocation()
    if is_in_code:
        location = locate_failure(cause, command, replace(paths, suspect_files=ranking.files))
    found = Investigation(
        subject=subject_of(incident),
        suspects=ranking.suspects,
        commits=size,
        untested=tuple(commit.sha for commit in reversed(commits[1:])) if incident.last_good else (),
        changes=changes,
        owners=_owners(location._replace(file=verified_file(location, paths)), ranking.files, sha, sources),
        file=location.file,
        directory=location.directory,
        reproduce=in_directory(as_the_job_ran(command, output), location),
    )
    found = with_first_pull(found, sources)
    is_complete = not (sources.has_failed or sources.has_more)
    return found.model_copy(update={"complete": is_complete, "pending": sources.has_more})


def with_first_pull(found: Investigation, sources: Sources) -> Investigation:
    """Add the first suspect's pull request, if its title does not name one."""
    if not found.suspects or found.suspects[0].pull:
        return found
    first, *others = found.suspects
    first = first.model_copy(update={"pull": sources.merged_pull(first.sha)})
    return found.model_copy(update={"suspects": (first, *others)})


def _other_changes(
    incident: Incident, clues: Clues, store: Store, sources: Sources, logs: JobLogs
) -> tuple[str, ...]:
    """Return the versions that differ between the first red log and the same job's last green one."""
    green = _last_pass(incident, store)
    if green is None or not (after := read_versions(logs.stored(incident.sample.job_id) or ())):
        return ()
    named = clues.error.words | clues.nearby.words
    changes = changes_between(sources.green_versions(green.job_id), after, named)
    return tuple(one_line(change, 200) for change in changes)


def _last_pass(incident: Incident, store: Store) -> JobRef | None:
    """Return the last pass of the job that failed first: another job's log would differ in everything."""
    green = incident.last_good_job
    if green is None or shard_of(green.job).family == shard_of(incident.sample.job).family:
        return green
    spans = store.spans(incident.branch, incident.key).query(f"{incident.first_bad.seq:010}#")
    return next((span.last_good_job for span in spans if span.sample == incident.sample), None)


def _owners(
    location: FailureLocation,
    suspect_files: Sequence[str],
    sha: str,
    sources: Sources,
) -> tuple[str, ...]:
    """Return the owners of the failing file, or else of the evidence, or else of the job's folder."""
    paths = [location.file] if location.file else list(suspect_files)
    if not paths and location.directory:
        paths = [f"{location.directory}/*"]
    return owners_of(paths, sources.owner_rules(sha))[:_MOST_OWNERS] if paths else ()
