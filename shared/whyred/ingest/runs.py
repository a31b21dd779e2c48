"""Finds a run's workflow, event, fork and pull request, which its jobs' webhooks do not give."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from whyred.config.schema import RepositorySettings
from whyred.ingest.patience import Answer, insist
from whyred.messages.deliveries import RunPayload
from whyred.model.base import Model
from whyred.model.repository import Repository
from whyred.model.run import Pull, Run
from whyred.ports.ci import Ci
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.store import registry
from whyred.store.partitions import Store, padded

_PATIENCE = timedelta(minutes=5)
_REMEMBERED = timedelta(hours=6)  # a stored run never changes, and each of its jobs asks for it


class WorkflowName(Model):
    name: str


class RunContexts:
    def __init__(
        self, repository: Repository, settings: RepositorySettings, store: Store, ci: Ci, forge: Forge
    ) -> None:
        self._repository, self._settings = repository, settings
        self._store, self._ci, self._forge = store, ci, forge

    def known(self, run_id: int) -> Run | None:
        key = padded(run_id)
        return self._store.runs().recall([key], within=_REMEMBERED).get(key)

    def describe(self, payload: RunPayload, workflow: str | None = None) -> Run:
        is_fork = payload.is_from_fork(self._repository.name)
        is_watched = (
            payload.tests_a_branch
            and not is_fork
            and self._settings.watches(payload.head_branch or "", self._repository.default_branch)
        )
        return Run(
            id=payload.id,
            number=payload.run_number,
            workflow_id=payload.workflow_id,
            workflow=workflow or self._workflow_name(payload),
            path=payload.path.partition("@")[0],
            event=payload.event,
            branch=payload.head_branch,
            sha=payload.head_sha,
            created_at=payload.created_at,
            watched=is_watched,
            fork=is_fork,
            pull=None if is_watched else self._pull_of(payload),
        )

    def save(self, run: Run) -> None:
        if run.pull:
            self._store.pull_runs(run.pull.number).put(padded(run.id), run)
        self._store.runs().put(padded(run.id), run)

    def _workflow_name(self, payload: RunPayload) -> str:
        """The run's own name will not do, because a workflow's `run-name` replaces it."""
        names = self._store.open(registry.WORKFLOW_NAMES, WorkflowName)
        if known := names.get(padded(payload.workflow_id)):
            return known.name
        try:
            name = self._insist(payload, lambda: self._ci.workflow(payload.workflow_id)).name
        except Refused:
            return payload.name or payload.path or f"workflow {payload.workflow_id}"
        names.put(padded(payload.workflow_id), WorkflowName(name=name))
        return name

    def _pull_of(self, payload: RunPayload) -> Pull | None:
        pull = payload.queued_pull or _tested_pull(self._candidates(payload), payload.head_sha)
        if pull is None or pull.author:
            return pull
        return pull.model_copy(update={"author": self._author_of(pull.number, payload)})

    def _candidates(self, payload: RunPayload) -> list[tuple[Pull, str]]:
        """Return the pull requests that the run may be testing, each with its head commit."""
        listed = payload.listed_pulls
        owner, branch = payload.head_owner, payload.head_branch
        if listed or not (payload.tests_a_pull and owner and branch):
            return listed
        try:  # a fork's run lists none
            found = self._insist(payload, lambda: self._forge.pulls_for_head(owner, branch))
        except Refused:
            return []
        return [
            (
                Pull(number=p.number, base_branch=p.base_branch, base_sha=p.base_sha, author=p.author),
                p.head_sha,
            )
            for p in found
            if p.is_open or p.head_sha == payload.head_sha
        ]

    def _author_of(self, number: int, payload: RunPayload) -> str | None:
        """Asked once for each pull request. A run names only who started it, which is often a bot."""
        for earlier in self._store.pull_runs(number).query(limit=1):
            return earlier.pull.author if earlier.pull else None
        try:
            return self._insist(payload, lambda: self._forge.pull(number)).author
        except Refused:
            return None

    def _insist(self, payload: RunPayload, call: Callable[[], Answer]) -> Answer:
        until = payload.created_at + _PATIENCE
        return insist(call, probe=lambda: self._ci.run(payload.id), until=until, now=self._store.now())


def _tested_pull(candidates: Sequence[tuple[Pull, str]], sha: str) -> Pull | None:
    """The head may have moved on since the run began. With several candidates, a guess could be wrong."""
    exact = [pull for pull, head in candidates if head == sha]
    if exact:
        return exact[0]
    return candidates[0][0] if len(candidates) == 1 else None
