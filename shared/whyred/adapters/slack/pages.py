"""Draws an answer's page in Block Kit."""

import re
from collections.abc import Iterable, Iterator

from whyred.adapters.slack import markup
from whyred.adapters.slack.incident_view import actor
from whyred.adapters.slack.markup import Block, SlackMessage
from whyred.errors import TryLater, WhyredError
from whyred.oncall.pages import elements as page
from whyred.oncall.pages.elements import Tone
from whyred.wording import plural, shortened

_SIGNS = {Tone.BAD: "🔴", Tone.WARN: "🟡", Tone.GOOD: "✅"}
_MAX_PART = 300
_MAX_CODE = 1000  # half a command would be worse than none
_EXCERPT_LINES = 12


def page_message(
    elements: page.Page, *, heading: str | None = None, after: Iterable[Block] = ()
) -> SlackMessage:
    """The page's last element and `after` are kept, however much before them has to go."""
    *body, last = elements
    first = next(
        (each.line for each in (*body, last) if isinstance(each, page.Title | page.Entry)),
        ["whyred answered"],
    )
    end = [*after, *_blocks([last])]
    blocks = [*([markup.header(heading)] if heading else []), *_blocks(body)]
    # Fitted with the end in front, since `fit` drops from the back.
    fitted = markup.fit([*end, *blocks])
    text = f"{markup.escape(heading)}: {_line(first)}" if heading else _line(first)
    return markup.message(text, [*fitted[len(end) :], *fitted[: len(end)]])


def error_message(error: WhyredError) -> SlackMessage:
    """An error's further lines are the choices that it offers."""
    first, *choices = str(error).split("\n")
    advice = " Try again in a moment." if isinstance(error, TryLater) else ""
    return page_message([page.Entry([first, advice], [[choice.strip()] for choice in choices])])


def _blocks(elements: Iterable[page.Element]) -> Iterator[Block]:
    """Lines that belong together share a section, until it is as long as `markup.fit` leaves alone."""
    pending = ""
    for element in elements:
        is_aside = isinstance(element, page.Aside)
        apart = is_aside or isinstance(element, page.Title | page.Heading)
        apart = apart or (isinstance(element, page.Entry) and len(element.details) > 1 and "\n" in pending)
        for text in _texts(element):
            if pending and (apart or len(pending) + len(text) > markup.MAX_FIELD):
                yield markup.section(pending)
                pending = ""
            apart = False
            if is_aside:
                yield markup.context(text)
            else:
                pending += f"\n{text}" if pending else text
    if pending:
        yield markup.section(pending)


def _texts(element: page.Element) -> list[str]:
    match element:
        case page.Title(line, tone):
            sign = "" if tone is Tone.STRONG else f"{_SIGNS.get(tone, '⚪')} "
            return [f"{sign}*{_line(line).strip()}*"]
        case page.Heading(text):
            return [f"*{markup.escape(text, _MAX_PART)}*"]
        case page.Entry(line, details):
            return ["\n".join([_line(line), *(f">{_line(detail)}" for detail in details if detail)])]
        case page.Facts(rows):
            return [f"*{label}:* {_line(line)}" for label, line in rows if line]
        case page.Excerpt():
            return [_excerpt(element)]
        case page.Snippet(text):
            return [markup.code_block(text)]
        case page.Listing(_, rows):
            return [f"• {' · '.join(filter(None, map(_line, row)))}" for row in rows]
        case page.Aside(line):
            return [_line(line)]


def _excerpt(excerpt: page.Excerpt) -> str:
    end = len(excerpt.lines) if excerpt.error is None else max(excerpt.error + 4, _EXCERPT_LINES)
    lines = excerpt.lines[:end][-_EXCERPT_LINES:]
    return markup.code_block("\n".join(shortened(line, markup.MAX_EXCERPT_LINE) for line in lines))


def _line(line: page.Line) -> str:
    return "".join(map(_part, line))


def _part(part: page.Part) -> str:
    match part:
        case str():
            # Escaping trims, and the spaces around a part are what joins it to the next.
            before, after = (" " if re.fullmatch(r"\s", edge) else "" for edge in (part[:1], part[-1:]))
            return before + markup.escape(part, _MAX_PART) + after if part.strip() else before
        case page.Text():
            return _text(part)
        case page.Prose(text):
            return markup.prose(text, _MAX_PART)
        case page.Moment(at):
            return markup.date(at)
        case page.Person(name):
            return actor(name)
        case page.Command(arguments):
            return markup.code(f"/whyred {arguments}")


def _text(part: page.Text) -> str:
    if part.url:
        return markup.link(part.url, part.text)
    if part.code:
        return markup.code(part.text, _MAX_CODE)
    if part.unit:
        return plural(int(part.text.replace(",", "")), part.unit)
    text = markup.escape(part.text, _MAX_PART)
    return f"*{text}*" if text and part.tone is Tone.STRONG else text
