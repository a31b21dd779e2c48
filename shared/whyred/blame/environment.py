"""What a job's log says it ran on and installed, and how that differs between two logs."""

import re
from collections.abc import Collection, Iterable, Iterator

from whyred.blame.names import folded
from whyred.blame.output import raw_lines
from whyred.logs.lines import read_line

Versions = dict[str, frozenset[str]]

IMAGE = "runner image"
_MOST_CHANGES = 12

_NAME, _VERSION = r"(?P<name>[\w@][\w@./+-]{0,100}?)", r"v?(?P<version>\d[\w.+:~!-]{0,60})"
_ONE_A_LINE = tuple(
    re.compile(pattern)
    for pattern in (
        rf"\+ {_NAME}(?:==|@| ){_VERSION}(?: |$)",  # uv, npm, pnpm
        rf"Setting up {_NAME}(?::\w+)? \({_VERSION}\) \.\.\.",  # apt
        rf"(?:Compiling|Checking|Downloaded|go: downloading) {_NAME} (?=v){_VERSION}(?: |$)",  # cargo, go
        rf"(?:Installing|Using) {_NAME} (?=\d+\.){_VERSION}(?: with native extensions)?$",  # bundler
        rf"(?:[-•] |\(\s*\d+/\d+\) )Installing {_NAME} \({_VERSION}\)",  # poetry, composer, apk
        rf"Requirement already satisfied: {_NAME}(?:[<>=!~\[]\S*)? in \S+ .*\({_VERSION}\)$",
        rf"Successfully set up {_NAME} \({_VERSION}\)",
        rf"(?P<name>node|npm|yarn): {_VERSION}$",
        rf"(?P<name>go) version go{_VERSION}",
        rf"(?P<name>rustc|cargo|ruby|cmake|git|openjdk|Gradle|Python) (?:version )?\"?(?=\d+\.){_VERSION}",
        rf"-- The (?P<name>\w+ compiler) identification is \w+ {_VERSION}",
        rf"(?:\[INFO\] )?Downloaded from \S+ \S+/{_NAME}/{_VERSION}/[^/ ]+\.jar",  # maven
        r"Download action repository '(?P<name>[^']{1,100})' \(SHA:(?P<version>[0-9a-f]{7})",
    )
)
_BEGINNINGS = (
    *("+ ", "- ", "• ", "(", "-- The", "[INFO] Down", "Setting", "Compiling", "Checking", "Download", "go"),
    *("Installing", "Using", "Requirement", "Successfully", "node", "npm", "yarn", "rustc", "cargo", "ruby"),
    *("cmake", "git ", "openjdk", "Gradle", "Python"),
)


def read_versions(log: Iterable[bytes]) -> Versions:
    found: dict[str, set[str]] = {}
    image: list[str] | None = None
    for line in (read_line(raw).text.strip() for raw in raw_lines(log)):
        if line == "##[group]Runner Image":
            image = []
        elif image is not None and line.startswith(("Image: ", "Version: ")):
            image.append(line.partition(" ")[2][:60])
            found[IMAGE] = {" ".join(image[:2])}
        elif line.startswith("##["):
            image = None
        elif line.startswith(_BEGINNINGS):
            for name, version in _installed(line):
                found.setdefault(name, set()).add(version)
    return {name: frozenset(versions) for name, versions in found.items()}


def changes_between(green: Versions, red: Versions, named: Collection[str] = ()) -> tuple[str, ...]:
    """Describe each version that differs, beginning with the packages in `named`.

    A package that only one log shows is no change: a cache or a failure hides lines.
    """
    wanted = set(map(folded, named))
    moved = [name for name in red if name in green and red[name] - green[name] and green[name] - red[name]]
    moved.sort(key=lambda name: (folded(name.rpartition("/")[2]) not in wanted, name != IMAGE, name.lower()))
    return tuple(
        (name if name == IMAGE else f"`{name}`")
        + f" {max(green[name] - red[name])} → {max(red[name] - green[name])}"
        for name in moved[:_MOST_CHANGES]
    )


def has_named_change(changes: Iterable[str], named: Collection[str]) -> bool:
    """Whether one of these changes is to a package in `named`."""
    wanted = set(map(folded, named))
    return any(folded(change.partition(" ")[0].strip("`").rpartition("/")[2]) in wanted for change in changes)


def _installed(line: str) -> Iterator[tuple[str, str]]:
    if line.startswith("Successfully installed "):  # pip, gem
        for entry in line.split()[2:]:
            name, _, version = entry.rpartition("-")
            # A project's own development version changes with every commit.
            if name and version[:1].isdigit() and not re.search(r"\.dev\d|\+g(?:it)?[0-9a-f]{6}", version):
                yield name[:100], version[:60]
    elif found := next(filter(None, (pattern.match(line[:400]) for pattern in _ONE_A_LINE)), None):
        yield found["name"], found["version"]
