"""The `Platforms:` line of an issue."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple

SYSTEMS = ("linux", "macos", "windows")
# PyTorch's issues also name kinds of build. They apply to a job that has the word in its name.
BUILDS = ("asan", "dynamo", "dynamo_wrapped", "inductor", "rocm", "slow", "xpu")
_ALIASES = {"mac": "macos", "osx": "macos", "darwin": "macos", "win": "windows", "win32": "windows"}
_ALIASES |= {"ubuntu": "linux"}
_EVERYWHERE = ("all", "any")
_LINE = re.compile(r"[ \t*_-]{0,8}platforms?[*_ ]{0,4}:(.*)", re.IGNORECASE)
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_MOST_NAMED = 5


class Platforms(NamedTuple):
    known: tuple[str, ...] = ()  # if both are empty, the issue applies everywhere
    unknown: tuple[str, ...] = ()

    @property
    def nowhere(self) -> bool:
        return bool(self.unknown) and not self.known


def canonical(name: str) -> str:
    name = name.strip().lower()
    return _ALIASES.get(name.removesuffix("-latest"), name.removesuffix("-latest"))


def read_platforms(body: str | None) -> Platforms:
    names = [
        canonical(word.strip("._"))
        for _, text in platform_lines(body or "")
        for word in re.split(r"[,;/&\s]+", re.sub(r"[`*'\"\[\]()]", " ", text))
    ]
    names = [name for name in dict.fromkeys(names) if name not in ("", "and")]
    if names and all(name in (*_EVERYWHERE, *SYSTEMS) for name in names) and {*names} & {*_EVERYWHERE}:
        return Platforms()
    known = {name for name in names if name in SYSTEMS + BUILDS}
    unknown = [name for name in names if name not in known and name not in _EVERYWHERE]
    return Platforms(tuple(sorted(known)), tuple(unknown))


def platform_lines(body: str) -> list[tuple[int, str]]:
    """Return each such line's index and what follows its colon, skipping code blocks and HTML comments."""
    found, fence, in_comment = [], "", False
    for index, line in enumerate(body.replace("\ufeff", "").split("\n")):
        ticks = _FENCE.match(line)
        if fence:
            fence = "" if ticks and line.strip() == ticks[1] and ticks[1].startswith(fence) else fence
        elif in_comment or line.lstrip().startswith("<!--"):
            in_comment = "-->" not in line
        elif ticks:
            fence = ticks[1]
        elif named := _LINE.match(line):
            found.append((index, named[1].partition("<!--")[0]))
    return found


def describe_problem(platforms: Platforms) -> str | None:
    """Tell the issue's author which names are no platforms. Names are in backticks."""
    if not platforms.unknown:
        return None
    sentences = []
    for name in platforms.unknown[:_MOST_NAMED]:
        nearest = get_close_matches(name[:40], [*SYSTEMS, *BUILDS, *_ALIASES], n=1, cutoff=0.6)
        hint = f" Did you mean `{canonical(nearest[0])}`?" if nearest else ""
        sentences.append(f"`{name[:40]}` is not a platform.{hint}")
    effect = f"applies only to {', '.join(platforms.known)}" if platforms.known else "has no effect"
    return " ".join([*sentences, f"Until the `Platforms:` line is corrected, this issue {effect}."])


def applies_to(platforms: Collection[str], system: str, job: str = "") -> bool:
    """`system` is the job's operating system, or empty if that is not known."""
    if not platforms or system in platforms:
        return True
    words = re.split(r"[^a-z0-9_]+", job.lower())
    return any(name in BUILDS and name in words for name in platforms)
