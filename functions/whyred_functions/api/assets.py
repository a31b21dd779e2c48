"""The style sheet and the icon. They are open, because the page that refuses a caller needs them."""

from functools import cache
from pathlib import Path

from whyred.hashing import short_hash
from whyred.oncall.questions.names import NothingNamed
from whyred.oncall.verbs import Parameters
from whyred_functions.api.exchange import Response
from whyred_functions.api.routing import Call, Needs, Routes

ROUTES = Routes()

_FOLDER = Path(__file__).parent / "static"
_ASSETS = {
    "whyred.css": ("text/css; charset=utf-8", ("base.css", "parts.css", "figures.css")),
    "icon.svg": ("image/svg+xml", ("icon.svg",)),
}


class Asset(Parameters):
    file: str


@ROUTES.add("/assets/{file}", Needs.NOTHING)
def asset(call: Call, asked: Asset) -> Response:
    if asked.file not in _ASSETS:
        raise NothingNamed("There is no such file")
    forever = {"cache-control": "public, max-age=31536000, immutable"}
    return Response(_text(asked.file), _ASSETS[asked.file][0], headers=forever)


@cache
def asset_url(name: str) -> str:
    """Return an address that changes with the content, so that browsers may keep it for ever."""
    return f"/assets/{name}?v={short_hash(_text(name), 10)}"


@cache
def _text(name: str) -> str:
    return "\n".join((_FOLDER / part).read_text(encoding="utf-8") for part in _ASSETS[name][1])
