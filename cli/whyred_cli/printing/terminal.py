"""Draws pages with rich. Text is never parsed as markup, and loses its control characters first."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from urllib.parse import quote

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.style import Style
from rich.table import Table
from rich.text import Text as RichText

from whyred.logs.redaction import plain_text
from whyred.oncall.pages import elements as page
from whyred.oncall.pages.elements import Tone
from whyred_cli.target import suggested_command

_STYLES = {
    Tone.PLAIN: "",
    Tone.STRONG: "bold",
    Tone.FAINT: "dim",
    Tone.BAD: "red",
    Tone.WARN: "yellow",
    Tone.GOOD: "green",
}
# Told apart by shape, not only by colour.
_SIGNS = {Tone.BAD: "✗", Tone.WARN: "!", Tone.GOOD: "✓"}
_ASCII_SIGNS = {Tone.BAD: "x", Tone.WARN: "!", Tone.GOOD: "+"}
_UNWRAPPED = 10_000  # in a pipe, a line stays one line for grep
_NARROWEST = 20
_MAX_PART = 1000
_NARROWEST_LAST_COLUMN = 20


def make_console() -> Console:
    columns = os.environ.get("COLUMNS", "")
    piped = not sys.stdout.isatty() and not (columns.isdecimal() and int(columns))
    return Console(
        # Not left to rich, which prints nothing at all where COLUMNS is 0.
        width=_UNWRAPPED if piped else max(shutil.get_terminal_size().columns, _NARROWEST),
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        markup=False,
        emoji=False,
        highlight=False,
    )


def print_page(elements: page.Page, console: Console | None = None) -> None:
    console = console or make_console()
    with console.capture() as captured:
        previous = None
        for element in elements:
            if previous and _stands_apart(previous, element):
                console.print()
            for drawn in _drawn(element, console):
                # The terminal itself wraps an address or a command, so that it can be copied whole.
                console.print(drawn, soft_wrap=_is_for_copying(element))
            previous = element
    # Tables pad their last column.
    text = "".join(f"{line.rstrip(' ')}\n" for line in captured.get().split("\n")[:-1])
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))
    console.file.flush()


def _stands_apart(previous: page.Element, element: page.Element) -> bool:
    if isinstance(element, page.Title | page.Heading):
        return True
    if isinstance(previous, page.Heading):
        return False
    if isinstance(previous, page.Title):
        return not isinstance(element, page.Aside)
    if isinstance(previous, page.Entry) and isinstance(element, page.Entry):
        return len(previous.details) > 1
    return not (isinstance(previous, page.Aside) and isinstance(element, page.Aside))


def _is_for_copying(element: page.Element) -> bool:
    match element:
        case page.Snippet() | page.Aside([page.Text()] | [*_, page.Command()]):
            return True
    return False


def _hanging(text: RichText, indent: int, console: Console) -> Iterator[RenderableType]:
    """What wraps is indented, so that it cannot be taken for the next entry."""
    if text.cell_len <= console.width:
        yield text
        return
    first, *rest = text.wrap(console, max(console.width - indent, 1))
    yield first
    yield from (Padding.indent(line, indent) for line in rest)


def _drawn(element: page.Element, console: Console) -> Iterator[RenderableType]:
    match element:
        case page.Title(line, tone):
            colour = _STYLES[tone] if tone in _SIGNS else ""
            # What an encoding lacks becomes "?", which is the sign for unknown.
            sign = (_ASCII_SIGNS if console.options.ascii_only else _SIGNS).get(tone, "?")
            yield from _hanging(
                _line(line if tone is Tone.STRONG else [f"{sign} ", *line], f"bold {colour}"), 2, console
            )
        case page.Heading(text):
            yield _line([text], "bold underline")
        case page.Entry(line, details):
            yield from _hanging(_line(line), 4, console)
            yield from (Padding.indent(_line(detail), 2) for detail in details if detail)
        case page.Facts():
            yield _facts(element)
        case page.Excerpt():
            yield _excerpt(element)
        case page.Snippet(text):
            yield RichText(plain_text(text))
        case page.Listing():
            yield from _listing(element, console.width)
        case page.Aside(line):
            yield _line(line, "dim")


def _facts(facts: page.Facts) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for label, line in facts.rows:
        if line:
            table.add_row(label, _line(line))
    return table


def _excerpt(excerpt: page.Excerpt) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for index, line in enumerate(excerpt.lines):
        mark, style = (">", "bold red") if index == excerpt.error else (" ", "")
        table.add_row(RichText(mark, style), RichText(_safe(line.expandtabs(4)), style))
    return table


def _listing(listing: page.Listing, width: int) -> Iterator[RenderableType]:
    rows = [[_line(cell) for cell in row] for row in listing.rows]
    fixed = sum(
        2 + max([len(name), *(row[index].cell_len for row in rows)])
        for index, name in enumerate(listing.columns[:-1])
    )
    if width - fixed < _NARROWEST_LAST_COLUMN:
        yield RichText("  ".join(listing.columns[:-1]), "dim")
        for row in rows:
            yield RichText("  ").join(row[:-1])
            yield Padding.indent(row[-1], 2)
        return
    table = Table(box=None, pad_edge=False, header_style="dim")
    for name in listing.columns:
        table.add_column(name, no_wrap=name != listing.columns[-1], overflow="fold")
    for row in rows:
        table.add_row(*row)
    yield table


def _line(line: page.Line, style: str = "") -> RichText:
    drawn = RichText(style=style.strip(), overflow="fold")
    for part in line:
        match part:
            case str():
                drawn.append(_safe(part))
            case page.Text():
                drawn.append(_safe(part.text), _style(part))
            case page.Prose() | page.Moment():
                drawn.append(_safe(page.plain_line([part])))
            case page.Person():
                drawn.append(_safe(page.plain_line([part])), "bold")
            case page.Command(arguments):
                drawn.append(_safe(suggested_command(arguments)), "cyan")
    return drawn


def _style(text: page.Text) -> Style:
    is_web = text.url is not None and text.url.startswith(("https://", "http://"))
    link = quote(text.url or "", safe=":/?#&=%") if is_web else None
    return Style.parse(_STYLES[text.tone] or ("cyan" if text.code else "none")) + Style(link=link)


def _safe(text: str) -> str:
    """On one line, so that a name cannot pass itself off as another row."""
    return re.sub(r"[\n\t]+", " ", plain_text(text, _MAX_PART))
