"""Finds a log's paths in the repository, and the directory in which the failing command ran.

In a monorepo a tool prints `test/cart.test.ts` for `web/test/cart.test.ts`.
"""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whyred.blame.diffs import file_kind
from whyred.blame.names import file_name, folder_of
from whyred.model.result import Cause
from whyred.wording import without_workspace

_ROOT = "\0"  # marks where a runner's checkout folder stood in a line
_LONGEST_LINE = 600
_FOLDER = r"(?P<folder>[\w.@+-][\w.@+/-]*)"
# Lines that say where a command runs. An earlier pattern is trusted more.
_ANNOUNCEMENTS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"^\s*working-directory: {_FOLDER}$",
        rf"^(?:##\[group\]Run )?(?:cd|pushd) {_FOLDER}\s*(?:$|&&|;)",
        rf"^(?:rootdir: |\s*RUN +v\S+ |> \S+@\S* \S+ |npm (?:error|ERR!) path )"
        rf"{_ROOT}(?!.*node_modules){_FOLDER}",
    )
)
# Lines that name the module being built, which may or may not be where the command runs.
_MODULES = re.compile(
    rf"{_ROOT}(?P<maven>[\w./-]+?)/(?:target|build/reports)/|\({_ROOT}(?P<cargo>[\w./-]+)\)"
)
_RELATIVE_PATH = re.compile(r"(?<![\w./\0-])(?:\./)?([\w.-]+/[\w./-]+\.\w+)")
_GO_PACKAGE = re.compile(r"^(?:FAIL\s+|# )([\w.-]+(?:/[\w.-]+)+)")
_JVM_CLASS = re.compile(r"((?:[a-z]\w*\.)+[A-Z]\w*)(?:[.#$ ]|$)")
_JVM_FILES = (".java", ".kt", ".scala")  # printed from their package's root, or in full
_SOURCE_FOLDER = re.compile(r"(?:^|/)(?:src|lib|app|tests?|spec|__tests__)/")
_MANIFESTS = {
    "npx": ("package.json",),
    "go": ("go.mod",),
    "cargo": ("Cargo.toml",),
    "mvn": ("pom.xml",),
    "./gradlew": ("gradlew",),
    "bundle": ("Gemfile",),
    "mix": ("mix.exs",),
    "vendor/bin/phpunit": ("composer.json",),
    "pytest": ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"),
}


class FailureLocation(NamedTuple):
    file: str | None = None  # from the repository's root
    directory: str | None = None  # None: the root, or not known


@dataclass(frozen=True)
class PathSources:
    """All that is known of where things are."""

    output: Sequence[str] = ()  # of the failed step
    files: Collection[str] = ()  # paths that exist in the repository, though perhaps not all of them
    directory: str | None = None  # as the workflow's file sets it
    job: str = ""
    suspect_files: Sequence[str] = ()  # those that hold the evidence against the first suspect


def locate_failure(cause: Cause, command: str | None, sources: PathSources) -> FailureLocation:
    lines = _marked(sources.output)
    absolute = _absolute_paths(lines)
    files = {*sources.files, *absolute}
    directory = sources.directory or next(_announced(lines), None)
    module = _module(lines)
    hints = [f"{folder}/" for folder in (directory, module) if folder]
    printed, is_from_directory = _printed_path(cause, lines)
    if printed is None:
        return FailureLocation(None, _within_repository(directory or module))
    found = _find(printed, directory, absolute, files, [*hints, *sources.suspect_files], sources.job)
    file = found[0] if len(found) == 1 else None
    if not found and is_from_directory:
        directory = directory or _guess_directory(printed, module, lines, files, sources.suspect_files)
        file = printed if printed.startswith(f"{directory}/") else posixpath.join(directory or "", printed)
    elif file and not directory:
        start = (
            file.removesuffix(f"/{printed}") if is_from_directory and file.endswith(f"/{printed}") else None
        )
        # A bare name may be relative to a folder of tests, below the project's own.
        directory = start if start and "/" in printed else _project(file, command, files, lines, start)
    return FailureLocation(
        _within_repository(file), _within_repository(directory or (None if file else module))
    )


def verified_file(location: FailureLocation, sources: PathSources) -> str | None:
    """Return the failing file, unless it is only assumed that its path starts at the repository's root."""
    file = location.file
    is_known = location.directory or file in sources.files or file in _absolute_paths(_marked(sources.output))
    return file if is_known else None


def in_directory(command: str | None, location: FailureLocation) -> str | None:
    """Return the command as it is run from the repository's root."""
    if not (command and location.directory) or command.startswith("cd "):
        return command
    if location.file:
        command = command.replace(location.file, posixpath.relpath(location.file, location.directory))
    return f"cd {shlex.quote(location.directory)} && {command}"


def _marked(output: Sequence[str]) -> list[str]:
    return [without_workspace(line[:_LONGEST_LINE], _ROOT).replace("\\", "/") for line in output]


def _absolute_paths(lines: Sequence[str]) -> set[str]:
    return {path.rstrip(".") for line in lines for path in re.findall(rf"{_ROOT}([\w.@+/-]+)", line)}


def _announced(lines: Sequence[str]) -> Iterator[str]:
    for pattern in _ANNOUNCEMENTS:
        yield from (found["folder"].rstrip("/") for line in lines if (found := pattern.match(line)))


def _module(lines: Sequence[str]) -> str | None:
    """Return the module that was being built last."""
    found = (match for line in reversed(lines) if _ROOT in line and (match := _MODULES.search(line)))
    return next((match["maven"] or match["cargo"] for match in found), None)


def _printed_path(cause: Cause, lines: Sequence[str]) -> tuple[str | None, bool]:
    """Return the failing file as the log has it, and whether that path starts at the working directory."""
    test_file = (cause.test or "").rpartition("::")[0].partition("::")[0]
    path = without_workspace(cause.file or test_file).replace("\\", "/").removeprefix("./")
    if path.endswith(".go") and "/" not in path:  # `go test` prints a file's name, and later its package
        start = next((index for index, line in enumerate(lines) if path in line), 0)
        package = next(filter(None, map(_GO_PACKAGE.match, lines[start:])), None)
        return f"{package[1]}/{path}" if package else path, False
    test_class = _JVM_CLASS.match(cause.test or "")
    if test_class and "/" not in path and (not path or path.endswith(_JVM_FILES)):
        return f"{test_class[1].replace('.', '/')}.{path.rpartition('.')[2] or 'java'}", False
    if (
        "." not in file_name(path)
        or ":" in path
        or re.search(r"site-packages|node_modules|^/(?:usr|opt)/", path)
    ):
        return None, False
    return path, not path.startswith("/") and not path.endswith(_JVM_FILES)


def _find(
    printed: str, directory: str | None, absolute: set[str], files: set[str], near: Sequence[str], job: str
) -> list[str]:
    """Return the files that fit the printed path best. If there are several, it is ambiguous."""
    if directory and (joined := posixpath.normpath(f"{directory}/{printed}")) in files:
        return [joined]
    tail = re.sub(r"^(?:\.\./)+", "", printed)
    name = file_name(tail)
    namesakes = [path for path in files if path.endswith(name)]
    matches = [path for path in namesakes if f"/{path}".endswith(f"/{tail}")]
    # The log's path is the longer one if it is a package's import path, or from inside a container.
    matches = matches or [path for path in namesakes if "/" in path and tail.endswith(f"/{path}")]
    if not matches and name.endswith(".go"):
        folders = {folder_of(path) for path in files if path.endswith(".go")}
        matches = [f"{folder}/{name}" for folder in folders if folder and tail.endswith(f"/{folder}/{name}")]
    if directory and tail == printed:  # a namesake elsewhere is another file
        matches = [path for path in matches if path == tail or path.startswith(f"{directory}/")]
    job_words = set(re.findall(r"[\w-]+", job.lower()))

    def affinity(path: str) -> tuple[object, ...]:
        folders = folder_of(path).split("/")
        shared = [len(posixpath.commonprefix([folders, other.split("/")[:-1]])) for other in near]
        in_job = len(job_words.intersection(path.removesuffix(tail).lower().split("/")))
        return path in absolute, in_job, shared, path == tail

    best = max(map(affinity, matches), default=None)
    return [path for path in matches if affinity(path) == best]


def _guess_directory(
    printed: str, module: str | None, lines: Sequence[str], files: set[str], suspect_files: Sequence[str]
) -> str | None:
    """For a file that is not among those known: go by the log's other paths, or else by the suspect's."""
    if module and not printed.startswith(f"{module}/"):
        return module
    others = {path for line in lines for path in _RELATIVE_PATH.findall(line)}
    if others & files:
        return None
    endings = tuple(f"/{other}" for other in others)
    prefixes = {
        path.removesuffix(ending)
        for path in files
        if path.endswith(endings)
        for ending in endings
        if path.endswith(ending)
    }
    if len(prefixes) != 1 and _SOURCE_FOLDER.match(printed):
        prefixes = set(_project_roots(suspect_files))
    return prefixes.pop() if len(prefixes) == 1 else None


def _project_roots(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        if file_kind(path) == "manifest":
            yield folder_of(path)
        elif source := _SOURCE_FOLDER.search(path):
            yield path[: source.start()]


def _project(
    file: str, command: str | None, files: set[str], lines: Sequence[str], otherwise: str | None
) -> str | None:
    """Return the nearest folder above the file that holds the manifest of the command's tool."""
    tool = (command or "").partition(" ")[0]
    from_root = re.compile(rf"(?<![\w/\0]){re.escape(file)}")
    if tool not in ("go", "mvn", "./gradlew") and any(map(from_root.search, lines)):
        return None  # the tool printed the path from the root, so it ran there
    folder = file
    while folder:
        folder = folder_of(folder)
        if any(posixpath.join(folder, name) in files for name in _MANIFESTS.get(tool, ())):
            return folder
    # `go test` takes an import path anywhere inside its module.
    return folder_of(file) if tool == "go" and "./..." not in (command or "") else otherwise or _module(lines)


def _within_repository(path: str | None) -> str | None:
    normal = posixpath.normpath(path or ".")
    return None if normal == "." or normal.startswith(("/", "..", "-")) else normal
