"""Pull requests as of the clock: open until they closed, at the head that their runs have reached."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from whyred.adapters.github.payloads import MERGE_QUEUE, field
from whyred_cli.recording.deliveries import parse_time
from whyred_cli.standins.github.answers import ALWAYS, NEVER, PagedAnswer, not_found
from whyred_cli.standins.github.code import Code
from whyred_cli.standins.github.history import RecordedHistory
from whyred_cli.standins.github.timeline import SimulatedRun
from whyred_cli.standins.server import Json, StandInRequest

STILL_OPEN: Json = {"state": "open", "merged": False} | dict.fromkeys(
    ("merged_at", "closed_at", "merge_commit_sha")
)


@dataclass
class _Pull:
    body: Json
    heads: list[tuple[datetime, str]]
    begins: datetime = ALWAYS
    ends: datetime = NEVER

    def as_of(self, now: datetime) -> Json:
        if now >= self.ends:
            return self.body
        body = self.body | STILL_OPEN if self.ends is not NEVER else self.body
        if not self.heads:
            return body
        count = bisect_right(self.heads, now, key=lambda head: head[0])
        return {**body, "head": {**(body.get("head") or {}), "sha": self.heads[max(count, 1) - 1][1]}}


class Pulls:
    def __init__(
        self,
        files: dict[int, Json],
        runs: list[SimulatedRun],
        history: RecordedHistory,
        code: Code,
        repository: Json,
    ) -> None:
        self._code, self._repository = code, repository
        self._pulls = {number: _Pull(self._with_node_id(number, body), []) for number, body in files.items()}
        self._by_head: defaultdict[str, list[_Pull]] = defaultdict(list)
        self._by_commit: defaultdict[str, list[_Pull]] = defaultdict(list)
        for run in runs:
            self._add_unrecorded(run)
        for _, pull in sorted(self._pulls.items(), reverse=True):
            head = pull.body.get("head")
            self._by_head[self._label(field(head, "repo"), field(head, "ref"))].append(pull)
        for run in runs:
            if str(run.body.get("event")).startswith("pull_request") and (owner := self._pull_of(run)):
                owner.heads.append((run.created, run.body.get("head_sha", "")))
        for pull in self._pulls.values():
            self._date(pull, history)

    @property
    def last_number(self) -> int:
        return max(self._pulls, default=0)

    def add(self, body: Json, now: datetime) -> Json:
        """Open a pull request that the recording does not hold."""
        pull = self._pulls[body["number"]] = _Pull(self._with_node_id(body["number"], body), [], begins=now)
        self._by_head[self._label(body["head"]["repo"], body["head"]["ref"])].insert(0, pull)
        return pull.body

    def existing(self, now: datetime) -> dict[int, Json]:
        return {number: pull.as_of(now) for number, pull in self._pulls.items() if pull.begins <= now}

    def pull(self, request: StandInRequest, number: int) -> Json:
        if number not in self._pulls or self._pulls[number].begins > request.now:
            raise not_found()
        return self._pulls[number].as_of(request.now)

    def pulls(self, request: StandInRequest) -> PagedAnswer:
        owner, colon, branch = request.query.get("head", "").partition(":")
        if colon:
            found = _visible(self._by_head.get(f"{owner.lower()}:{branch}", []), request.now)
        else:  # GitHub ignores a `head` that has no owner
            found = [body for _, body in sorted(self.existing(request.now).items(), reverse=True)]
        state = request.query.get("state", "open")
        return PagedAnswer([pull for pull in found if state in ("all", pull.get("state", "open"))])

    def for_commit(self, request: StandInRequest, ref: str) -> PagedAnswer:
        sha = self._code.known_commit(ref, request.now)
        return PagedAnswer(_visible(self._by_commit.get(sha, []), request.now))

    def _with_node_id(self, number: int, body: Json) -> Json:
        return {"number": number, "node_id": f"PR_{self._repository['id']}_{number}", **body}

    def _label(self, repository: object, branch: object) -> str:
        full_name = str(field(repository, "full_name") or self._repository["full_name"])
        return f"{full_name.partition('/')[0].lower()}:{branch}"

    def _add_unrecorded(self, run: SimulatedRun) -> None:
        listed = list(run.body.get("pull_requests") or [])
        if queued := MERGE_QUEUE.fullmatch(str(run.body.get("head_branch"))):
            listed.append(
                {"number": int(queued["number"]), "base": {"ref": queued["base"], "sha": queued["sha"]}}
            )
        for entry in listed:
            if field(entry, "base", "repo", "id") not in (None, self._repository["id"]):
                continue  # another repository's pull request, whose head is this branch
            if isinstance(number := field(entry, "number"), int) and number not in self._pulls:
                body = {
                    "state": "open",
                    "title": run.body.get("display_title"),
                    "user": run.body.get("actor"),
                }
                body["html_url"] = f"{self._repository['html_url']}/pull/{number}"
                head = {"ref": run.body.get("head_branch"), "sha": run.body.get("head_sha")}
                self._pulls[number] = _Pull(
                    self._with_node_id(number, {**body, "head": head, **entry}), [], begins=run.created
                )

    def _pull_of(self, run: SimulatedRun) -> _Pull | None:
        candidates = self._by_head.get(
            self._label(run.body.get("head_repository"), run.body.get("head_branch")), []
        )
        listed = [field(entry, "number") for entry in run.body.get("pull_requests") or []]
        return max(
            candidates,
            key=lambda pull: (
                field(pull.body, "head", "sha") == run.body.get("head_sha"),
                pull.body.get("number") in listed,
                (parse_time(pull.body.get("created_at")) or ALWAYS) <= run.created,
            ),
            default=None,
        )

    def _date(self, pull: _Pull, history: RecordedHistory) -> None:
        body, head = pull.body, field(pull.body, "head", "sha")
        merge = body.get("merge_commit_sha")
        landed = history.known_from.get(merge or "")
        if body.get("state") == "closed":
            pull.ends = parse_time(body.get("merged_at") or body.get("closed_at")) or landed or ALWAYS
        known = [parse_time(body.get("created_at")), *(at for at, _ in pull.heads[:1]), landed]
        pull.begins = min(filter(None, known), default=pull.begins)
        if head and pull.heads and pull.heads[-1][1] != head:  # a last push that started no run
            pull.heads.append((max(pull.heads[-1][0], parse_time(body.get("updated_at")) or NEVER), head))
        own = self._label(field(body, "head", "repo"), "") == self._label(None, "")
        # GitHub does not link a fork's commits to their pull request.
        for sha in filter(None, {merge, *([head, *(sha for _, sha in pull.heads)] if own else [])}):
            self._by_commit[sha].append(pull)


def _visible(pulls: list[_Pull], now: datetime) -> list[Json]:
    return [pull.as_of(now) for pull in pulls if pull.begins <= now]
