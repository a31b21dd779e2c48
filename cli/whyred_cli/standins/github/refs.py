"""The routes under /git/refs. Only branches that were made through them can be deleted."""

import re
from collections.abc import Callable
from datetime import datetime

from whyred_cli.standins.github.answers import ApiRefusal, PagedAnswer, json_body, not_found
from whyred_cli.standins.github.history import RecordedHistory
from whyred_cli.standins.server import Json, StandInRequest, StandInResponse

SendWebhook = Callable[[datetime, str, Json], None]  # when it happened, the event, and its payload

NO_COMMIT = "0" * 40
_HEADS = "refs/heads/"
_NOT_IN_A_NAME = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$")


class Refs:
    def __init__(self, history: RecordedHistory, send: SendWebhook) -> None:
        self._history, self._send = history, send

    def ref(self, request: StandInRequest, name: str) -> Json:
        if (sha := self._history.head_of(name, request.now)) is None:
            raise not_found()
        return _ref(name, sha)

    def matching(self, request: StandInRequest, prefix: str = "") -> PagedAnswer:
        heads = self._history.heads(request.now)
        found = [_ref(name, sha) for name, sha in heads.items() if name.startswith(prefix)]
        return PagedAnswer(found, default_size=max(len(found), 1))

    def create(self, request: StandInRequest) -> Json:
        body = json_body(request)
        ref, sha = str(body.get("ref")), str(body.get("sha"))
        if not ref.startswith(_HEADS) or _NOT_IN_A_NAME.search(ref):
            raise ApiRefusal(422, f"{ref} is not a valid ref name.")
        if not re.fullmatch(r"[0-9a-f]{40}", sha) or not self._history.exists(sha, request.now):
            raise ApiRefusal(422, "Object does not exist")
        name = ref.removeprefix(_HEADS)
        for other in self._history.heads(request.now):
            if other == name:
                raise ApiRefusal(422, "Reference already exists")
            if name.startswith(f"{other}/") or other.startswith(f"{name}/"):  # a ref is a file in git
                raise ApiRefusal(422, "Reference update failed")
        self._history.made_branches[name] = sha
        self._send(request.now, "push", _push(ref, NO_COMMIT, sha))
        return _ref(name, sha)

    def delete(self, request: StandInRequest, name: str) -> StandInResponse:
        if (sha := self._history.made_branches.pop(name, None)) is None:
            recorded = self._history.head_of(name, request.now)
            raise ApiRefusal(422, "Cannot delete this branch" if recorded else "Reference does not exist")
        self._send(request.now, "push", _push(_HEADS + name, sha, NO_COMMIT))
        return StandInResponse(204)


def _ref(name: str, sha: str) -> Json:
    return {"ref": _HEADS + name, "object": {"type": "commit", "sha": sha}}


def _push(ref: str, before: str, after: str) -> Json:
    how = {"created": before == NO_COMMIT, "deleted": after == NO_COMMIT, "forced": False}
    return {"ref": ref, "before": before, "after": after, **how, "commits": [], "head_commit": None}
