"""A repository's commits and branches: from `commits/`, else from pushes, else from the order of runs."""

from datetime import datetime

from whyred.adapters.github.payloads import MERGE_QUEUE, field
from whyred_cli.recording import Delivery, Recording
from whyred_cli.recording.runs import is_on_branch
from whyred_cli.standins.github.answers import NEVER
from whyred_cli.standins.github.branches import Push, SimulatedBranch, read_pushes
from whyred_cli.standins.github.graph import Graph
from whyred_cli.standins.github.timeline import SimulatedRun
from whyred_cli.standins.server import Json


class RecordedHistory:
    def __init__(
        self,
        recording: Recording,
        deliveries: list[Delivery],
        runs: list[SimulatedRun],
        pulls: list[Json],
        default: str,
    ) -> None:
        self._recording = recording
        self._parents: dict[str, list[str]] = {}
        self._with_file: set[str] = set()
        self._has_child: set[str] = set()
        self.described: dict[str, Json] = {}  # as a push or a run's `head_commit` describes it
        self.known_from: dict[str, datetime] = {}
        self.made_branches: dict[str, str] = {}  # through the API, with their commits
        pushes = read_pushes(deliveries)
        runs = [run for run in runs if isinstance(run.body.get("head_sha"), str)]
        named = [(run.created, run.body["head_sha"]) for run in runs]
        for push in (push for each in pushes.values() for push in each):
            named += [(push.at, sha) for sha in (push.before, push.after) if sha]
            self._learn_from_push(push)
        on_branch = self._learn_from_runs(runs, pulls, default)
        for at, sha in sorted(named):
            self._reveal(sha, at)
        self.graph = Graph(self._parents)
        self.branches = {
            name: SimulatedBranch(pushes.get(name, []), on_branch.get(name, []), self.graph)
            for name in {*pushes, *on_branch}
        }

    def head_of(self, branch: str, now: datetime) -> str | None:
        recorded = self.branches.get(branch)
        return self.made_branches.get(branch) or (recorded.head(now) if recorded else None)

    def heads(self, now: datetime) -> dict[str, str]:
        names = sorted({*self.branches, *self.made_branches})
        return {name: sha for name in names if (sha := self.head_of(name, now))}

    def exists(self, sha: str, now: datetime) -> bool:
        if sha not in self.known_from and self._read_file(sha):
            return True  # nothing in the recording dates it
        return self.known_from.get(sha, NEVER) <= now

    def _read_file(self, sha: str) -> bool:
        if sha not in self._parents:
            body = self._recording.commit(sha)
            listed = (body or {}).get("parents") or []
            self._parents[sha] = [parent for each in listed if isinstance(parent := field(each, "sha"), str)]
            self._has_child.update(self._parents[sha])
            if body is not None:
                self._with_file.add(sha)
        return sha in self._with_file

    def _guess_parent(self, sha: str, parent: object) -> None:
        if self._read_file(sha) or self._parents[sha] or not isinstance(parent, str) or parent == sha:
            return
        if sha not in self._has_child or not Graph(self._parents).is_ancestor(sha, parent):
            self._parents[sha] = [parent]
            self._has_child.add(parent)

    def _learn_from_push(self, push: Push) -> None:
        listed = push.payload.get("commits")
        listed = [c for c in listed if isinstance(field(c, "id"), str)] if isinstance(listed, list) else []
        self.described |= {commit["id"]: commit for commit in listed}
        parent = push.before
        if push.forced and parent:
            # The payload does not say where the histories part. Most force pushes replace one commit.
            self._read_file(parent)
            parent = next(iter(self._parents[parent]), None)
        for sha in [*(commit["id"] for commit in listed), *filter(None, [push.after])]:
            self._guess_parent(sha, parent)
            parent = sha

    def _learn_from_runs(
        self, runs: list[SimulatedRun], pulls: list[Json], default_branch: str
    ) -> dict[str, list[tuple[datetime, str]]]:
        """Guess missing parents from runs. Return the commits that each branch's runs named, and when."""
        bases = {field(pull, "head", "sha"): field(pull, "base", "sha") for pull in pulls}
        named: dict[str, list[tuple[datetime, str]]] = {}
        tips: dict[str, str] = {}
        seen: set[tuple[str, str]] = set()
        for run in runs:
            sha, branch = run.body["head_sha"], str(run.body.get("head_branch"))
            if isinstance(run.body.get("head_commit"), dict):
                self.described.setdefault(sha, run.body["head_commit"])
            if not is_on_branch(run.body):
                queued = MERGE_QUEUE.fullmatch(branch)
                listed = field(next(iter(run.body.get("pull_requests") or []), None), "base", "sha")
                base = queued["sha"] if queued else listed or bases.get(sha)
                self._guess_parent(sha, base or tips.get(default_branch))
                continue
            named.setdefault(branch, []).append((run.created, sha))
            if (branch, sha) not in seen:
                seen.add((branch, sha))
                self._guess_parent(sha, tips.get(branch) or tips.get(default_branch))
                tips[branch] = sha
        return named

    def _reveal(self, sha: str, at: datetime) -> None:
        pending = [sha]
        while pending:
            if (sha := pending.pop()) not in self.known_from:
                self.known_from[sha] = at
                self._read_file(sha)
                pending += self._parents[sha]
