"""The forms that GitHub's answers take: refusals, pages and downloads."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BufferedIOBase
from typing import Any

from whyred_cli.standins.server import Json, StandInRequest

ALWAYS = datetime.min.replace(tzinfo=UTC)
NEVER = datetime.max.replace(tzinfo=UTC)


class ApiRefusal(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None, **more: Any) -> None:
        self.status, self.headers = status, headers or {}
        self.body = {"message": message, "status": str(status), **more}


def not_found() -> ApiRefusal:
    return ApiRefusal(404, "Not Found")


def invalid(field: str, message: str) -> ApiRefusal:
    return ApiRefusal(
        422, "Validation Failed", errors=[{"code": "custom", "field": field, "message": message}]
    )


@dataclass(frozen=True)
class PagedAnswer:
    """A list to be paged. Only the items of the page that was asked for are passed to `show`."""

    items: Sequence[Any]
    key: str | None = None  # None: a bare list
    show: Callable[[Any], Json] = lambda item: item
    around: Json | None = None  # the fields beside `key`; by default, `total_count`
    default_size: int = 30
    max_size: int = 100


@dataclass(frozen=True)
class Download:
    """A file, which is answered with a redirect to storage."""

    opener: Callable[[], BufferedIOBase | None]


def number_for(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def user(login: str) -> Json:
    return {"login": login, "id": number_for(login), "type": "Bot" if login.endswith("[bot]") else "User"}


BOT = user("whyred[bot]")


def json_body(request: StandInRequest) -> Json:
    try:
        return {**json.loads(request.body or "{}")}
    except (ValueError, TypeError) as error:
        raise ApiRefusal(400, "Problems parsing JSON") from error


def page_size(request: StandInRequest, default: int = 30, most: int = 100) -> int:
    return min(_whole_number(request, "per_page"), most) or default


def page_number(request: StandInRequest) -> int:
    return _whole_number(request, "page") or 1


def _whole_number(request: StandInRequest, key: str) -> int:
    text = request.query.get(key, "")
    return int(text) if text.isdecimal() else 0
