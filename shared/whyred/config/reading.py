"""Reads `whyred.toml`, and says what is wrong with it in its author's terms."""

import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from whyred.config.schema import Config
from whyred.errors import BadInput
from whyred.logs.decoding import encoding_of

MAX_BYTES = 256 * 1024
_MOST_PROBLEMS = 10
_EXPECTED = {
    "tuple_type": "should be a list, in [brackets]",
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "missing": "is required",
    "string_pattern_mismatch": 'should be a Slack user or group id, such as "U012AB3CD"',
}

Location = tuple[int | str, ...]


def load_config(path: Path | str) -> Config:
    return parse_config(read_config_text(path), source=str(path))


def read_config_text(path: Path | str) -> str:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path} is larger than {MAX_BYTES // 1024} KB")
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 or UTF-16 text: see byte {error.start}") from None


def parse_config(text: str, source: str = "whyred.toml") -> Config:
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{source} is not valid TOML: {error}") from None
    try:
        config = Config.model_validate(_with_folded_case(document, Config))
    except ValidationError as error:
        problems = [f"{source}: {_describe(detail)}" for detail in error.errors()[:_MOST_PROBLEMS]]
        raise BadInput("\n".join(problems)) from None
    if config.diagnosis.rules or config.diagnosis.ignore:
        config.diagnosis.compiled()
    return config


def _with_folded_case(value: Any, section: type[BaseModel] | None) -> Any:
    """Keys, categories and days mean the same in any letter case."""
    if section is None:
        return value
    if isinstance(value, list):
        return [_with_folded_case(entry, section) if isinstance(entry, dict) else entry for entry in value]
    if not isinstance(value, dict):
        return value
    folded: dict[str, Any] = {}
    for key, child in value.items():
        name = (
            key.lower()
            if key.lower() in section.model_fields and key.lower() not in {*value, *folded}
            else key
        )
        is_choice = name in ("category", "categories", "kinds", "days")
        folded[name] = _lowered(child) if is_choice else _with_folded_case(child, _subsection(section, name))
    return folded


def _lowered(value: Any) -> Any:
    if isinstance(value, list):
        return [entry.lower() if isinstance(entry, str) else entry for entry in value]
    return value.lower() if isinstance(value, str) else value


def _subsection(section: type[BaseModel], key: str) -> type[BaseModel] | None:
    annotation = section.model_fields[key].annotation if key in section.model_fields else None
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def _all_keys(section: type[BaseModel] = Config, prefix: str = "") -> Iterator[str]:
    for key in section.model_fields:
        yield prefix + key
        if inner := _subsection(section, key):
            yield from _all_keys(inner, f"{prefix}{key}.")


def _describe(detail: ErrorDetails) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"]).lstrip(".")
    if detail["type"] == "extra_forbidden":
        return f"unknown key {key}. {_suggestion(detail['loc'])}"
    if key == "version":
        return f"version {detail['input']!r} is not one that this whyred reads; it reads version 1"
    return f"{key} " + _EXPECTED.get(
        detail["type"], detail["msg"].replace("Input should", "should").replace("Value error, ", "is wrong: ")
    )


def _suggestion(location: Location) -> str:
    *parents, wrong = (part for part in location if isinstance(part, str))
    known = [key.rpartition(".") for key in _all_keys()]
    siblings = [name for parent, _, name in known if parent == ".".join(parents)]
    misplaced = ["".join(key) for key in known if key[2] == wrong and wrong not in siblings]
    nearest = get_close_matches(wrong.lower(), siblings, n=1, cutoff=0.7) or misplaced
    nearest = nearest or get_close_matches(wrong.lower(), siblings, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]}?" if nearest else f"The keys here are {', '.join(siblings)}."
