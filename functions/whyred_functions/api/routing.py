"""Routes as data: the same table dispatches requests, guards them and describes the API.

Powertools' resolver keeps the current event on its class, which the threaded local host cannot share.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, ValidationError

from whyred_functions.api.exchange import Refusal, Request, Response
from whyred_functions.runtime.services import Services


class Needs(Enum):
    SESSION = auto()
    READER = auto()  # a session, or a token for the whole API
    ANY_TOKEN = auto()  # a session, or any token
    TICKET = auto()  # the route checks its sign-in ticket itself
    NOTHING = auto()  # holds no data


class Parameters(BaseModel):
    """What a route reads from its path and query."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


@dataclass(frozen=True)
class Call:
    request: Request
    services: Services
    user: str | None


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str  # with a `{name}` for each parameter
    needs: Needs
    parameters: type[Parameters]
    answer: Callable[[Call, Any], Response | BaseModel]
    returns: type[Any]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(self.path.rstrip("/"))) + "/?")

    def read(self, request: Request) -> Parameters:
        found = self.pattern.fullmatch(request.path)
        in_path = {name: unquote(value) for name, value in found.groupdict().items()} if found else {}
        query = request.query
        if self.needs not in (Needs.READER, Needs.ANY_TOKEN):
            # Chat and mail programs add their own parameters to a page's link.
            query = {name: value for name, value in query.items() if name in self.parameters.model_fields}
        try:
            return self.parameters.model_validate(query | in_path)
        except ValidationError as error:
            raise Refusal(HTTPStatus.BAD_REQUEST, self._complaint(error, in_path)) from None

    def _complaint(self, error: ValidationError, in_path: Iterable[str]) -> str:
        first = error.errors()[0]
        name = str(first["loc"][0])[:60] if first["loc"] else "query"
        if first["type"] == "extra_forbidden":
            known = ", ".join(sorted(self.parameters.model_fields.keys() - set(in_path))) or "none"
            return f"unknown parameter {name!r}; this route takes: {known}"
        reason = first["msg"].removeprefix("Value error, ")
        return f"bad parameter {name!r}: {reason[0].lower()}{reason[1:]}"


Answer = TypeVar("Answer", bound=Callable[[Call, Any], Response | BaseModel])


class Routes(list[Endpoint]):
    def add(
        self,
        path: str,
        needs: Needs = Needs.SESSION,
        *,
        method: str = "GET",
        describes: type[BaseModel] | None = None,
    ) -> Callable[[Answer], Answer]:
        """Annotations give the parameters (`asked`) and, unless `describes` does, the answer's shape."""

        def register(answer: Answer) -> Answer:
            types = answer.__annotations__
            self.append(Endpoint(method, path, needs, types["asked"], answer, describes or types["return"]))
            return answer

        return register


def route_for(routes: Iterable[Endpoint], request: Request) -> Endpoint | Refusal:
    """The refusal is returned, because only a caller who is signed in may learn of it."""
    matching = [route for route in routes if route.pattern.fullmatch(request.path)]
    method = "GET" if request.method == "HEAD" else request.method
    for route in matching:
        if route.method == method:
            return route
    if allowed := ", ".join(route.method for route in matching):
        return Refusal(
            HTTPStatus.METHOD_NOT_ALLOWED, f"this address takes only {allowed}", {"allow": allowed}
        )
    return Refusal(HTTPStatus.NOT_FOUND, "there is nothing at this address")
