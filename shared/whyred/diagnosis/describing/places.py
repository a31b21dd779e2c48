"""Finds the file that a line is about, where the tool prints it above or below."""

from itertools import chain, takewhile

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import PLACE, Trait
from whyred.diagnosis.scanning import Hit
from whyred.diagnosis.tools.runner_output import RunnerOutput
from whyred.logs.lines import Lines

ARROW = Pattern(rf"^(?:--> |╭─\[|╭▸ |,-\[){PLACE}")

_PATH = Pattern(r"^(?P<file>(?:[A-Za-z]:)?[\w./\\@+()\[\]$-]*[\w\])/]\.[A-Za-z]\w{0,9})$")
_HEADING = Pattern(
    r"^(?:In (?P<file>\S+) line (?P<line>\d+):|FILE: (?P<file_2>\S+)|(?:##\[group\])?(?P<file_3>\S+\.\w+))$"
)
_MENTION = Pattern(r"(?:^|[\s(])(?P<file>(?:[A-Za-z]:)?[\w./\\@+-]*\w\.[A-Za-z]\w{0,5})[:(]\[?(?P<line>\d+)")
_BELOW = Pattern(
    r"^(?:Fixing|reformatted|Rewriting|File:) +(?P<file>\S+)$|^(?:│ +)?on (?P<file_2>\S+) line (?P<line>\d+)"
    r"|^(?:Location: )?(?P<file_3>[\w./\\-]+\.[A-Za-z]\w*):(?P<line_2>\d+)"
)
_LISTED = Pattern(
    r"^(?:(?:modified|new file|deleted): +|(?:[MAD]|\?\?) +"
    r"|[-*] |diff --git a/|--- (?:a/)?|Diff in |reformatted )?"
    r"(?P<file>[\w./\\@+-]{0,200}[\w/]\.[A-Za-z]\w{0,9})(?:$|:$|\t| b/| +\| +\d| \d+ms$)"
)
_LIST_LINES = 30


def is_path(body: str) -> bool:
    return "." in body and " " not in body and _PATH.found_in(body)


def place_of(lines: Lines, at: int, hit: Hit) -> dict[str, str]:
    """Return the fields `file` and perhaps `line`, or none."""
    body = lines[at].body
    if is_path(body):
        return {"file": body}
    for below in (lines[at + 1].body, lines[at + 2].body):
        if ARROW.found_in(below):
            return ARROW.fields(below) or {}
    if body.endswith(":") and is_path(lines[at + 1].body):
        return {"file": lines[at + 1].body}
    if hit.has(Trait.FILE_AFTER_BLANK):
        body = f"{body} {lines[at + 2].body}"
    if hit.has(Trait.FILE_IN_HEADING) and (heading := _first(_HEADING, lines, at - 1, at - 60)):
        return heading
    if "://" not in body and (mention := _MENTION.fields(body)):
        return mention
    if (not hit.rule or hit.has(Trait.FILE_BELOW)) and (place := _first(_BELOW, lines, at + 1, at + 8)):
        return place
    return {"file": file} if (file := file_above(lines, at)) else {}


def changed_file(report: RunnerOutput, at: int) -> str:
    """Find the first file that a formatter or generator objects to, when its verdict names none."""
    lines = report.lines
    diffs = report.containing("diff --git a/")
    nearby = chain(range(at + 1, at + _LIST_LINES // 3), diffs[:1], range(max(0, at - _LIST_LINES), at))
    bodies = (lines[index].body for index in nearby if lines[index].level != "echo")
    listed = next((_LISTED.fields(body) for body in bodies if _LISTED.found_in(body)), None)
    return listed["file"] if listed else ""


def file_above(lines: Lines, at: int) -> str:
    """The file under whose name the line is indented, if any."""
    above, line = lines[at - 1], lines[at]
    name = above.body.removesuffix(":")
    return name if above.indent < line.indent and line.text[:1].isspace() and is_path(name) else ""


def _is_same_hook(body: str) -> bool:
    return not body.endswith(("..Failed", "..Passed"))


def _first(pattern: Pattern, lines: Lines, start: int, stop: int) -> dict[str, str] | None:
    bodies = takewhile(_is_same_hook, (line.body for _, line in lines.filled(start, stop)))
    return next((pattern.fields(body) for body in bodies if pattern.found_in(body)), None)
