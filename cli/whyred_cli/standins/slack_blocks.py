"""Block Kit's rules and limits (https://docs.slack.dev/reference/block-kit)."""

from collections.abc import Iterator
from typing import Any

MAX_BLOCKS = 50
MAX_TOTAL_CHARACTERS = 13_000  # undocumented; about here Slack answers `msg_blocks_too_long`
MAX_ID = 255

PLAIN, ANY_TEXT = ("plain_text",), ("plain_text", "mrkdwn")
KEYS = {
    "section": {"block_id", "text", "fields", "accessory", "expand"},
    "header": {"block_id", "text"},
    "context": {"block_id", "elements"},
    "actions": {"block_id", "elements"},
    "divider": {"block_id"},
    "image": {"block_id", "image_url", "slack_file", "alt_text", "title"},
    "rich_text": {"block_id", "elements"},
    "markdown": {"block_id", "text"},
    "plain_text": {"text", "emoji"},
    "mrkdwn": {"text", "verbatim"},
    "button": {"text", "action_id", "url", "value", "style", "confirm", "accessibility_label"},
}
BLOCKS = ("section", "header", "context", "actions", "divider", "image", "rich_text", "markdown")
MENUS = ("static_select", "overflow", "users_select", "datepicker", "checkboxes", "radio_buttons")
RICH_PARTS = ("rich_text_section", "rich_text_preformatted", "rich_text_quote", "rich_text_list")
RICH_LEAVES = ("text", "link", "user", "usergroup", "channel", "emoji", "date", "broadcast")


def block_faults(blocks: Any) -> Iterator[str]:
    """What Slack would list under `invalid_blocks`."""
    if not isinstance(blocks, list) or len(blocks) > MAX_BLOCKS:
        yield f"blocks: must be a list of at most {MAX_BLOCKS}"
        return
    yield from _unique_ids(blocks, "block_id", "blocks")
    for index, block in enumerate(blocks):
        where = f"blocks/{index}"
        yield from list(_shape(block, BLOCKS, where)) or _block(block, where)


def total_characters(node: Any) -> int:
    if isinstance(node, list):
        return sum(map(total_characters, node))
    if isinstance(node, dict):
        own = len(node["text"]) if isinstance(node.get("text"), str) else 0
        return own + sum(map(total_characters, node.values()))
    return 0


def _block(block: dict[str, Any], where: str) -> Iterator[str]:
    match block["type"]:
        case "section":
            yield from _section(block, where)
        case "header":
            yield from _text(block.get("text"), PLAIN, 150, f"{where}/text")
        case "markdown":
            yield from _string(block.get("text"), 12_000, f"{where}/text")
        case "image":
            yield from _string(block.get("alt_text"), 2000, f"{where}/alt_text")
        case "context":
            yield from _count(block.get("elements"), 10, f"{where}/elements")
            for element, place in _each(block, "elements", where):
                if not (isinstance(element, dict) and element.get("type") == "image"):
                    yield from _text(element, ANY_TEXT, 3000, place)
        case "actions":
            yield from _count(block.get("elements"), 25, f"{where}/elements")
            yield from _unique_ids(
                [element for element, _ in _each(block, "elements", where)], "action_id", where
            )
            for element, place in _each(block, "elements", where):
                yield from _control(element, place)
        case "rich_text":
            yield from _rich(block, RICH_PARTS, where)


def _section(block: dict[str, Any], where: str) -> Iterator[str]:
    if "text" in block or "fields" not in block:
        yield from _text(block.get("text"), ANY_TEXT, 3000, f"{where}/text")
    if "fields" in block:
        yield from _count(block["fields"], 10, f"{where}/fields")
    for entry, place in _each(block, "fields", where):
        yield from _text(entry, ANY_TEXT, 2000, place)
    if "accessory" in block:
        yield from _control(block["accessory"], f"{where}/accessory", "image")


def _control(element: Any, where: str, *other_types: str) -> Iterator[str]:
    if faults := list(_shape(element, ("button", *MENUS, *other_types), where)):
        yield from faults
    elif element["type"] == "button":
        yield from _text(element.get("text"), PLAIN, 75, f"{where}/text")
        for key, limit in (("action_id", MAX_ID), ("value", 2000), ("url", 3000)):
            if key in element:
                yield from _string(element[key], limit, f"{where}/{key}")
        if element.get("style", "primary") not in ("primary", "danger"):
            yield f"{where}/style: must be primary or danger"
        if not str(element.get("url", "https://")).startswith(("https://", "http://", "slack://")):
            yield f"{where}/url: invalid url"


def _rich(parent: dict[str, Any], types: tuple[str, ...], where: str) -> Iterator[str]:
    if not isinstance(parent.get("elements"), list):
        yield f"{where}/elements: must be a list"
    for child, place in _each(parent, "elements", where):
        if faults := list(_shape(child, types, place)):
            yield from faults
        elif child["type"] in RICH_PARTS:
            inner = ("rich_text_section",) if child["type"] == "rich_text_list" else RICH_LEAVES
            yield from _rich(child, inner, place)
        elif key := {"text": "text", "link": "url", "user": "user_id"}.get(child["type"]):
            yield from _string(child.get(key), MAX_TOTAL_CHARACTERS, f"{place}/{key}")


def _shape(node: Any, types: tuple[str, ...], where: str) -> Iterator[str]:
    if not isinstance(node, dict) or node.get("type") not in types:
        yield f"{where}: must be an object of type {' or '.join(types)}"
    elif node["type"] in KEYS and (extra := set(node) - KEYS[node["type"]] - {"type"}):
        yield f"{where}: invalid additional property {min(extra)}"


def _text(node: Any, types: tuple[str, ...], limit: int, where: str) -> Iterator[str]:
    yield from list(_shape(node, types, where)) or _string(node.get("text"), limit, f"{where}/text")


def _string(value: Any, limit: int, where: str) -> Iterator[str]:
    if not isinstance(value, str) or not 1 <= len(value) <= limit:
        yield f"{where}: must be text of 1 to {limit} characters"


def _count(items: Any, limit: int, where: str) -> Iterator[str]:
    if not isinstance(items, list) or not 1 <= len(items) <= limit:
        yield f"{where}: must be a list of 1 to {limit}"


def _each(node: dict[str, Any], key: str, where: str) -> Iterator[tuple[Any, str]]:
    if isinstance(node.get(key), list):
        yield from ((child, f"{where}/{key}/{index}") for index, child in enumerate(node[key]))


def _unique_ids(nodes: list[Any], key: str, where: str) -> Iterator[str]:
    ids = [node[key] for node in nodes if isinstance(node, dict) and key in node]
    for value in ids:
        yield from _string(value, MAX_ID, f"{where}/{key}")
    if len(set(map(str, ids))) < len(ids):
        yield f"{where}: two have the same {key}"
