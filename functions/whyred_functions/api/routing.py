"""Routes as data: the same table dispatches requests, guards them and describes the API.

Powertools' resolver keeps the current event on its class, which the threaded local host cannot share.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from http import HTTPStatus
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel

from whyred.addresses import check_repository_name
from whyred.errors import HttpRefusal
from whyred.oncall.questions.reader import Reader, only_reader, readers_on
from whyred.oncall.verbs import Parameters
from whyred.ports.services import Services
from whyred_functions.api.exchange import FORM_TOKEN_FIELD, Request, Response

REPOSITORY_PARAMETERS = ("owner", "name")


class Needs(Enum):
    SESSION = auto()
    FORM = auto()  # a session, and the token that its own pages put in their forms
    ACTOR = auto()  # a token that may act; never a session, whose cookie another site could borrow
    READER = auto()  # a session, or a token that may read the whole API
    ANY_TOKEN = auto()  # a session, or any token
    TICKET = auto()  # the route checks its sign-in ticket itself
    NOTHING = auto()  # holds no data


class Visitor(NamedTuple):
    name: str | None = None  # the person's, or the token's
    form_token: str = ""


@dataclass(frozen=True)
class Call:
    request: Request
    services: Services
    visitor: Visitor
    in_path: Mapping[str, str]

    @cached_property
    def reader(self) -> Reader:
        """For the repository that the address names."""
        repository = "/".join(self.in_path[part] for part in REPOSITORY_PARAMETERS)
        check_repository_name(repository)
        return only_reader(readers_on(self.services, repository, exactly=True))


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str  # with a `{name}` for each parameter
    needs: Needs
    parameters: type[Parameters]
    answer: Callable[[Call, Any], Response | BaseModel]
    returns: type[Any]
    operation: str  # its name in OpenAPI
    summary: str = ""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(self.path.rstrip("/"))) + "/?")

    def path_values(self, request: Request) -> dict[str, str]:
        found = self.pattern.fullmatch(request.path)
        return {name: unquote(value) for name, value in found.groupdict().items()} if found else {}

    def read(self, request: Request) -> Parameters:
        given: dict[str, Any]
        if self.needs is Needs.ACTOR:
            given = request.query | request.json
        elif self.needs is Needs.FORM:
            given = {name: value for name, value in request.form.items() if name != FORM_TOKEN_FIELD}
        elif self.needs in (Needs.READER, Needs.ANY_TOKEN):
            given = request.query
        else:
            # Chat and mail programs add their own parameters to a page's link.
            given = {
                name: value for name, value in request.query.items() if name in self.parameters.model_fields
            }
        in_path = self.path_values(request).items()
        return self.parameters.parse(
            given | {name: value for name, value in in_path if name not in REPOSITORY_PARAMETERS}
        )


Handler = TypeVar("Handler", bound=Callable[[Call, Any], Response | BaseModel])


class Routes(list[Endpoint]):
    def add(
        self,
        path: str,
        needs: Needs = Needs.SESSION,
        *,
        method: str = "GET",
        describes: type[BaseModel] | None = None,
    ) -> Callable[[Handler], Handler]:
        """Annotations give the parameters (`asked`) and, unless `describes` does, the answer's shape."""

        def register(answer: Handler) -> Handler:
            types = answer.__annotations__
            returns = describes or types["return"]
            self.append(
                Endpoint(
                    method,
                    path,
                    needs,
                    types["asked"],
                    answer,
                    returns,
                    answer.__name__,
                    answer.__doc__ or "",
                )
            )
            return answer

        return register


def route_for(routes: Iterable[Endpoint], request: Request) -> Endpoint | HttpRefusal:
    """The refusal is returned, because only a caller who is signed in may learn of it."""
    matching = [route for route in routes if route.pattern.fullmatch(request.path)]
    method = "GET" if request.method == "HEAD" else request.method
    for route in matching:
        if route.method == method:
            return route
    if allowed := ", ".join(route.method for route in matching):
        return HttpRefusal(
            HTTPStatus.METHOD_NOT_ALLOWED, f"this address takes only {allowed}", {"allow": allowed}
        )
    return HttpRefusal(HTTPStatus.NOT_FOUND, "there is nothing at this address")
