"""A run's context: its workflow, event, fork and pull request. Found once for each run."""

from datetime import timedelta

from whyred.adapters.github.messages import name_text
from whyred.adapters.github.payloads import MERGE_QUEUE
from whyred.messages.base import RECONCILED
from whyred.messages.deliveries import PullPayload, RunPayload
from whyred.model.base import Model
from whyred.model.repository import Served
from whyred.model.run import Pull, Run
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import NotFound, Refused
from whyred.store.partitions import padded, served_repositories

WATCHED_EVENTS = ("push", "schedule", "workflow_dispatch")


class WorkflowName(Model):
    name: str


def run_context(
    run_id: int, workspace: Workspace, payload: RunPayload | None = None, workflow: str | None = None
) -> Run:
    store = workspace.store
    if known := store.runs().get(padded(run_id)):
        return known
    run = _describe(payload or RunPayload.model_validate(workspace.github.run(run_id)), workflow, workspace)
    note_activity(workspace)
    if run.pull:
        store.pull_runs(run.pull.number).put(padded(run.id), run)
    store.runs().put(padded(run.id), run)
    return run


def note_activity(workspace: Workspace) -> None:
    served = served_repositories(workspace.services.table, workspace.services.clock)
    repository = workspace.repository
    entry = Served(repository=repository, last_event_at=workspace.now())
    # What `reconcile` found must not make a broken webhook look alive.
    write = served.create if workspace.envelope["correlation_id"].startswith(RECONCILED) else served.put
    write(repository.name.lower(), entry)


def _describe(payload: RunPayload, workflow: str | None, workspace: Workspace) -> Run:
    repository = workspace.repository
    source = payload.head_repository.full_name if payload.head_repository else None
    fork = source.lower() != repository.name.lower() if source else payload.event.startswith("pull_request")
    watched = (
        payload.event in WATCHED_EVENTS
        and not fork
        and payload.head_branch is not None
        and not MERGE_QUEUE.fullmatch(payload.head_branch)
        and workspace.settings.watches(payload.head_branch, repository.default_branch)
    )
    return Run(
        id=payload.id,
        number=payload.run_number,
        workflow_id=payload.workflow_id,
        workflow=workflow or _workflow_name(payload, workspace),
        path=payload.path.partition("@")[0],
        event=payload.event,
        branch=payload.head_branch,
        sha=payload.head_sha,
        created_at=payload.created_at,
        watched=watched,
        fork=fork,
        pull=None if watched else _pull_of(payload, source, workspace),
    )


def _workflow_name(payload: RunPayload, workspace: Workspace) -> str:
    """Asked of GitHub, because `run-name` leaks into the name of a run and of its jobs."""
    names = workspace.store.collection(WorkflowName, "workflow-names", keep=timedelta(hours=6))
    if known := names.get(padded(payload.workflow_id)):
        return known.name
    try:
        name = name_text(workspace.github.workflow(payload.workflow_id)["name"])
    except NotFound:
        return payload.name or payload.path or f"workflow {payload.workflow_id}"
    names.put(padded(payload.workflow_id), WorkflowName(name=name))
    return name


def _pull_of(payload: RunPayload, source: str | None, workspace: Workspace) -> Pull | None:
    if queued := MERGE_QUEUE.fullmatch(payload.head_branch or ""):
        number = int(queued["number"])
        author = _author_of(number, workspace)
        return Pull(number=number, base_branch=queued["base"], base_sha=queued["sha"], author=author)
    is_pull_event = payload.event.startswith("pull_request")
    if not is_pull_event and payload.event != "push":
        return None
    candidates = [pull for pull in payload.pull_requests or () if pull]
    if not candidates and is_pull_event and source and payload.head_branch:  # a fork's run lists none
        listed = workspace.github.pulls_for_head(source.partition("/")[0], payload.head_branch)
        candidates = [
            PullPayload.model_validate(pull)
            for pull in listed
            if pull["state"] == "open" or pull["head"]["sha"] == payload.head_sha
        ]
    exact = [pull for pull in candidates if pull.head.sha == payload.head_sha]
    # The head may have moved on since; with several candidates, a guess could comment on the wrong one.
    chosen = exact or (candidates if len(candidates) == 1 else [])
    if not chosen:
        return None
    pull = chosen[0]
    author = pull.user.login if pull.user else _author_of(pull.number, workspace)
    return Pull(number=pull.number, base_branch=pull.base.ref, base_sha=pull.base.sha, author=author)


def _author_of(number: int, workspace: Workspace) -> str | None:
    """Asked once for each pull request. A run names only who started it, which is often a bot."""
    for earlier in workspace.store.pull_runs(number).query(limit=1):
        return earlier.pull.author if earlier.pull else None
    try:
        user = PullPayload.model_validate(workspace.github.pull(number)).user
    except Refused:
        return None
    return user.login if user else None
