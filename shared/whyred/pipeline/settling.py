"""Derives a scope's state from what was marked.

Each step works on its marks for a few seconds, and marks the next step's work. What is left goes to another
invocation, behind the messages that came meanwhile. So a large break holds up no unrelated alert.
"""

from datetime import datetime

from whyred.flakes.service.records import FlakeRecords
from whyred.incidents.service.causes import CauseSettler
from whyred.incidents.service.directory import FamilyDirectory
from whyred.incidents.service.excuses import settle_excuses
from whyred.incidents.service.families import FamilySettler, settle_widths
from whyred.incidents.service.history import CommitHistory
from whyred.incidents.service.incidents import announce_again, settle_incidents
from whyred.incidents.service.marks import Mark, Marks, while_time_lasts
from whyred.incidents.service.recording import place_held
from whyred.incidents.service.renames import follow_job_changes
from whyred.incidents.service.reviews import mark_for_review
from whyred.messages.notices import BranchChanged
from whyred.model.repository import Branch
from whyred.model.run import Scope
from whyred.pipeline.workspace import Workspace
from whyred.verdicts.service.pulls import current_runs, settle_pull
from whyred.verdicts.service.runs import RunFacts
from whyred.verdicts.service.summaries import settle_summaries


def settle(
    scope: Scope,
    workspace: Workspace,
    *,
    review: bool,
    routine: bool = False,
    marked_at: datetime | None = None,
) -> None:
    marks = Marks(scope, workspace.store, workspace.outbox)
    marks.load()
    if not marks and not review:
        return
    # Each result of a burst sends a message, and the first does the work of all. Newer marks have their own.
    if marked_at and scope.kind == "branch" and not marks.has_any_from(marked_at):
        return
    flakes = FlakeRecords(workspace.store, workspace.config, workspace.forge, workspace.outbox)
    if scope.kind == "branch":
        _settle_branch(scope.name, workspace, flakes, marks, review=review, routine=routine)
    else:
        _settle_runs(scope, workspace, flakes, marks, review=review)
    marks.hand_on()


def _settle_runs(
    scope: Scope, workspace: Workspace, flakes: FlakeRecords, marks: Marks, *, review: bool
) -> None:
    """Settle a pull request, or a run that belongs to no pull request and no watched branch."""
    store, config, outbox = workspace.store, workspace.config, workspace.outbox
    marked = marks.of("run")
    run_ids = {int(mark.name) for mark in marked}
    if review and scope.kind == "pull":
        run_ids |= {run.id for run in current_runs(int(scope.name), store)}
    left = sorted(run_ids)
    for [run_id] in while_time_lasts(list(left), 1, store.now):
        if facts := _load(run_id, workspace):
            flakes.refresh(flakes.record_run(facts))
            settle_summaries(facts, workspace.forge, config, outbox, flakes)
        left.remove(run_id)
    if scope.kind == "pull":
        settle_pull(int(scope.name), store, config, outbox)
    marks.add("run", *left)
    marks.erase([mark for mark in marked if int(mark.name) not in left])


def _settle_branch(
    name: str, workspace: Workspace, flakes: FlakeRecords, marks: Marks, *, review: bool, routine: bool
) -> None:
    store, config, outbox = workspace.store, workspace.config, workspace.outbox
    CommitHistory(name, store, workspace.forge, marks).place_waiting(workspace.repository.default_branch)
    place_held(name, store, marks)
    runs = _read_runs(workspace, flakes, marks)
    if branch := store.branches().get(name):
        directory = FamilyDirectory(name, store, workspace.settings)
        if review:
            mark_for_review(branch, directory, store, config.thresholds, workspace.ci, marks, routine=routine)
        _derive(branch, directory, workspace, flakes, marks)
    else:
        for batch in marks.take("cause", 25):
            flakes.refresh(mark.name for mark in batch)
    _summarise(runs, name, workspace, flakes, marks)
    if changed := marks.of("streaks"):
        if config.github.branch_issues:
            outbox.to_notify(BranchChanged(**outbox.envelope, branch=name))
        marks.erase(changed)


def _read_runs(workspace: Workspace, flakes: FlakeRecords, marks: Marks) -> dict[Mark, RunFacts | None]:
    """Record what only a whole run shows. The marks stay until the runs are summarised."""
    runs = {}
    for [mark] in while_time_lasts(marks.of("run"), 1, workspace.now):
        runs[mark] = facts = _load(int(mark.name), workspace)
        if facts:
            marks.remember(Mark(kind="cause", name=key) for key in flakes.record_run(facts))
            settle_excuses(facts, workspace.outbox, marks)
    return runs


def _derive(
    branch: Branch, directory: FamilyDirectory, workspace: Workspace, flakes: FlakeRecords, marks: Marks
) -> None:
    """From results to spans, from spans to episodes, and from episodes to incidents."""
    store, config, outbox = workspace.store, workspace.config, workspace.outbox
    families = FamilySettler(branch, store, config, outbox, workspace.logs, flakes, marks)
    families.settle(directory)
    if not marks.of("family"):  # a rename can only be judged once both names have their results
        follow_job_changes(branch, directory, store, outbox, marks)
        families.settle(directory)
    stored, branch = branch, settle_widths(branch, store, config, marks)
    causes = CauseSettler(branch, directory, store, config, flakes, marks)
    causes.settle("cause")
    marks.save("workflow", "commit", "cause")  # once the states are stored, a retry cannot find these again
    if branch != stored:
        store.branches().put(branch.name, branch)
    families.save_states()
    if not marks.of("cause"):
        causes.settle("review")
    settle_incidents(branch, store, config, outbox, marks)


def _summarise(
    runs: dict[Mark, RunFacts | None], branch: str, workspace: Workspace, flakes: FlakeRecords, marks: Marks
) -> None:
    """This comes after the incidents, since a run's causes name them."""
    store, config, outbox = workspace.store, workspace.config, workspace.outbox
    done, failed = [], set()
    for [(mark, facts)] in while_time_lasts(list(runs.items()), 1, store.now):
        if facts and settle_summaries(facts, workspace.forge, config, outbox, flakes):
            failed.add(facts.run.id)
        done.append(mark)
    announce_again(failed, branch, store, config, outbox)
    marks.erase(done)


def _load(run_id: int, workspace: Workspace) -> RunFacts | None:
    default_branch = workspace.repository.default_branch
    return RunFacts.load(run_id, workspace.store, default_branch, workspace.config.thresholds)
