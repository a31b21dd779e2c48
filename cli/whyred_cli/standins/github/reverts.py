"""GraphQL's `revertPullRequest`, the only operation of that API that whyred uses."""

import json
import re

from whyred.adapters.github.payloads import field
from whyred.clock import timestamp
from whyred_cli.standins.github.answers import BOT
from whyred_cli.standins.github.issues import Issues
from whyred_cli.standins.github.pulls import Pulls
from whyred_cli.standins.server import Json, StandInRequest

_MUTATION = re.compile(r"\s*mutation\b[^{]*\{\s*revertPullRequest\s*\(\s*input\s*:\s*(\$\w+|\{[^{}]*\})\s*\)")
_ARGUMENT = re.compile(r'(\w+)\s*:\s*(\$\w+|true|false|"(?:[^"\\]|\\.)*")')
_INPUT_FIELDS = {"pullRequestId", "title", "body", "draft", "clientMutationId"}


class GraphqlError(Exception):
    """A refusal, which GraphQL sends with status 200 and a list of `errors`."""

    def __init__(self, kind: str, message: str) -> None:
        self.body = {"data": {"revertPullRequest": None}, "errors": [{"type": kind, "message": message}]}


def revert_input(request_body: Json) -> Json:
    """Return the mutation's `input`, whether it is one variable or an object of variables and literals."""
    if not (mutation := _MUTATION.match(str(request_body.get("query")))):
        raise GraphqlError("UNSUPPORTED", "The stand-in knows only the revertPullRequest mutation")

    def value(text: str) -> object:
        return field(request_body, "variables", text[1:]) if text.startswith("$") else json.loads(text)

    text = mutation[1]
    given = value(text) if text[0] == "$" else {name: value(each) for name, each in _ARGUMENT.findall(text)}
    if not isinstance(given, dict) or not given.get("pullRequestId") or given.keys() - _INPUT_FIELDS:
        raise GraphqlError("INVALID", "The input is not a valid RevertPullRequestInput")
    return given


class Reverts:
    def __init__(self, pulls: Pulls, issues: Issues, repository: Json) -> None:
        self._pulls, self._issues, self._repository = pulls, issues, repository

    def find(self, request: StandInRequest, node_id: str) -> Json | None:
        return next((p for p in self._pulls.existing(request.now).values() if p["node_id"] == node_id), None)

    def revert(self, request: StandInRequest, pull: Json, given: Json, *, conflicts: bool) -> Json:
        """Open a pull request. As on GitHub, asking twice opens two."""
        if not (pull.get("merged") or pull.get("merged_at")):
            raise GraphqlError("UNPROCESSABLE", "Only a merged pull request can be reverted")
        if conflicts:
            raise GraphqlError(
                "UNPROCESSABLE", "This pull request can't be reverted automatically: a conflict"
            )
        number = self._issues.take_number()
        branch = f"revert-{pull['number']}-{field(pull, 'head', 'ref')}"
        body = {
            "id": number,
            "number": number,
            "state": "open",
            "title": given.get("title") or f'Revert "{pull.get("title")}"',
            "body": given.get("body"),
            "draft": bool(given.get("draft")),
            "user": BOT,
            "html_url": f"{self._repository['html_url']}/pull/{number}",
            "head": {"ref": branch, "repo": self._repository},
            "base": pull.get("base"),
            **dict.fromkeys(("created_at", "updated_at"), timestamp(request.now)),
        }
        opened = _node(self._pulls.add(body, request.now))
        return {"data": {"revertPullRequest": {"pullRequest": _node(pull), "revertPullRequest": opened}}}


def _node(pull: Json) -> Json:
    names = {"id": "node_id", "number": "number", "url": "html_url", "title": "title", "isDraft": "draft"}
    return {name: pull.get(key) for name, key in names.items()}
