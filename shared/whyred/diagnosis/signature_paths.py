"""Spells a path the same wherever the repository was checked out, and wherever the tool was started.

Standard library only, like `signature.py`.
"""

import re

_PART = r"[^\s/'():,\[\]<>=]"
_PATH = re.compile(
    rf"(?P<absolute>(?:file://|(?<![\w./:>-]))(?:[A-Za-z]:)?(?:/+{_PART}+){{2,}})"
    rf"|(?<![^\s'(\[=])(?:{_PART}++/+)++{_PART}+\.[A-Za-z]\w{{0,6}}\b"
)
_CI_CHECKOUT = re.compile(
    r"(?:.*/_?work|/__w|[A-Za-z]:/a)/([^/]+)/\1/|/github/workspace/|/(?:home|Users)/travis/build/[^/]+/[^/]+/"
    r"|/home/circleci/[^/]+/|/builds/[^/]+/[^/]+/|.*/workspace/[^/]+/"
    r"|.*/buildkite[\w-]*/builds/(?:[^/]+/){3}|(?:.*/_?work|/__w|[A-Za-z]:/a)/\d+/s/"
)
# Where people put a checkout in a container or on a machine of their own. Failing all else, any top folder.
_LIKELY_CHECKOUT = re.compile(
    r"(?:[A-Za-z]:)?/(?:.*/src/[\w-]+\.\w+/[^/]+/|(?:home|Users)/[^/]+/|usr/(?:local/)?src/|var/www/"
    r"|(?:opt|srv|mnt|root|workspaces|projects)/)?[^/]+/"
)
_LIBRARY = re.compile(r".*/(?:(?:site|dist)-packages|node_modules|lib/python[\d.]+)/")
_TEMPORARY = re.compile(r"(?i)/(?:te?mp|_temp|var/folders)/")
_USUAL_FOLDERS = frozenset(("src", "lib", "source", "include", "test", "tests", "__tests__"))
_USUAL_FILE = re.compile(
    r"(?:index|main|lib|mod|build|__init__|conftest|setup|utils?|types?|config|page|route|layout|package"
    r"|Program|CMakeLists|Cargo|pom|BUILD|README)\."
)


def repository_path(path: str) -> str:
    """Return the path within the repository, if the checkout is where a CI service puts it."""
    path = re.sub(r"[\\/]+", "/", path.removeprefix("file://"))
    if checkout := _CI_CHECKOUT.match(path):
        path = path[checkout.end() :]
    return path.removeprefix("./")


def with_portable_paths(text: str, *, shorten: bool = True) -> str:
    """Make each path in the text relative, and with `shorten` cut it to a file and its folder."""

    def portable(found: re.Match[str]) -> str:
        path = _relative(found[0]) if found["absolute"] else found[0]
        return _shortened(path) if shorten else path

    return _PATH.sub(portable, text)


def has_usual_name(file_name: str) -> bool:
    """Whether many folders of one repository may each have a file of this name."""
    return _USUAL_FILE.match(file_name) is not None


def _relative(path: str) -> str:
    path = repository_path(path)
    if not path.startswith("/") and path[1:2] != ":":
        return path
    if _TEMPORARY.search(path):
        return "<tmp>"
    name = path.rpartition("/")[2]
    root = _LIBRARY.match(path) or _LIKELY_CHECKOUT.match(path)
    is_the_systems = path.startswith(("/usr/", "/lib", "/etc/", "/bin/")) and "/src/" not in path
    return (
        path[root.end() :] if root and "." in name and (root.re is _LIBRARY or not is_the_systems) else name
    )


def _shortened(path: str) -> str:
    *folders, name = [part for part in path.split("/") if part not in ("", ".", "..")] or [""]
    kept = 2 if has_usual_name(name) and folders and folders[-1] in _USUAL_FOLDERS else 1
    return "/".join([*folders[-kept:], name])
