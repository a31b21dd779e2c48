"""Derives a scope's state from what was marked.

Each stage writes what it derived, and what it compares with is written last. So after a crash the same
differences are found again, and their notices are sent again.
"""

from whyred.flakes.service.records import refresh_flake
from whyred.incidents.service.causes import settle_causes
from whyred.incidents.service.excuses import settle_excuses
from whyred.incidents.service.families import FamilyChanges
from whyred.incidents.service.incidents import settle_incidents
from whyred.incidents.service.marks import Marks
from whyred.incidents.service.renames import follow_rosters
from whyred.messages.notices import BranchChanged
from whyred.messages.sending import send_notice
from whyred.model.repository import Branch
from whyred.model.run import Scope
from whyred.pipeline.workspace import Workspace
from whyred.verdicts.service.pulls import current_runs, review_pulls_stacked_on, settle_pull
from whyred.verdicts.service.runs import RunFacts
from whyred.verdicts.service.summaries import settle_summaries


def settle(scope: Scope, workspace: Workspace, *, review: bool) -> None:
    store, config, outbox = workspace.store, workspace.config, workspace.outbox
    marks = Marks(scope, store, outbox)
    if not marks.load() and not review:
        return
    run_ids = {int(name) for name in marks.names("run")}
    if review and scope.kind == "pull":
        run_ids |= {run.id for run in current_runs(int(scope.name), store)}
    runs = [
        facts
        for run_id in sorted(run_ids)
        if (facts := RunFacts.load(run_id, store, workspace.repository.default_branch, config.thresholds))
    ]
    sighted: set[str] = set()
    for facts in runs:
        sighted |= (keys := facts.record_sightings())
        if facts.run.pull:
            review_pulls_stacked_on(facts.run, keys, store, outbox)
    if scope.kind == "branch" and (branch := workspace.store.branches().get(scope.name)):
        _settle_branch(branch, runs, sighted, workspace, marks, review=review)
    else:
        for key in sorted(sighted):
            refresh_flake(key, store, config, outbox, asker=scope)
        for facts in runs:
            settle_summaries(facts, workspace.forge, workspace.config, workspace.outbox)
        if scope.kind == "pull":
            settle_pull(int(scope.name), store, config, outbox)
    marks.erase()


def _settle_branch(
    branch: Branch,
    runs: list[RunFacts],
    sighted: set[str],
    workspace: Workspace,
    marks: Marks,
    *,
    review: bool,
) -> None:
    store, config, outbox = workspace.store, workspace.config, workspace.outbox
    for facts in runs:
        settle_excuses(facts, marks)
    families = FamilyChanges(branch, store, config, workspace.logs)
    for key in marks.names("family"):
        families.derive(key)
    follow_rosters(
        families, {int(name) for name in marks.names("workflow")}, marks, store, workspace.ci, review=review
    )
    changed = families.write_spans()
    causes = settle_causes(families.branch, changed, sighted, store, config, outbox, review=review)
    # Before the incidents, whose messages tell of the first failure's run.
    failed_runs = {
        facts.run.id
        for facts in runs
        if settle_summaries(facts, workspace.forge, workspace.config, workspace.outbox)
    }
    is_due = causes or review or failed_runs
    if is_due and settle_incidents(
        families.branch, store, config, outbox, workspace.forge, workspace.logs, retell_runs=failed_runs
    ):
        for facts in runs:  # their causes can now name the new incident
            settle_summaries(facts, workspace.forge, workspace.config, workspace.outbox)
    if (families.write_troubles() or causes or review) and workspace.config.github.branch_issues:
        send_notice(workspace.services.queue, BranchChanged(**workspace.envelope, branch=branch.name))
    families.write_states()
