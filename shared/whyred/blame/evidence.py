"""Ways in which a diff touches what a failure names. Each can be said in words, to follow "It …"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whyred.blame.clues import IDENTIFIER, WORD, Clues, Named, folded, is_code_shaped, is_telling, stem_of
from whyred.blame.common_words import COMMON_STEMS
from whyred.blame.diffs import Diff, Edit
from whyred.category import Category

# Weights run to 100. From STRONG on, a person would name the commit too; below FAIR, it is only a hint.
STRONG = 60
FAIR = 40

_VERSION = re.compile(r"(?<![\w.])v?\d+(?:\.\d+)+[\w+-]*|(?<=[@:])v?\d+(?![\w.])")
_LITERAL = re.compile(r"\"([^\"{}%$\\]{14,})|'([^'{}%$\\]{14,})")
_DECLARES = "|".join(
    (
        r"\b(?:def|fn|func|function|fun|class|struct|enum|trait|interface|type|const|let|var|val|define)\b"
        r"(?: \([^)]*\))? +(?:self\.)?NAME\b",
        r"^\s*(?:from \S+ )?(?:import|export|use|pub use|using)\b.*\bNAME\b",
        r"^\s*(?:pub |self\.|this\.)?[\"']?NAME[\"']?\s*(?:[:=](?![:=])|,?$|\([^()]*\) *(?::[^{]*)?\{)",
        # After a type, as in C or Java.
        r"^\s*(?!(?:return|await|new|else|throw|raise|assert|yield|if|elif|while|with|for|not)\b)"
        r"\w[\w:<>,*&\[\] ]{0,100}[ *&](?:\w+::)?NAME\s*[(;=]",
    )
)


class DiffEvidence(NamedTuple):
    weight: int
    kind: str  # only the best of each kind counts, so that a large commit gains nothing by its size
    reason: str
    path: str


def evidence_against(diff: Diff, clues: Clues) -> list[DiffEvidence]:
    """The best of each kind, strongest first."""
    edits = [Edit(change) for change in diff.files]
    if clues.category == Category.TEST:  # compilers and linters do read comments
        edits = [edit for edit in edits if not edit.is_cosmetic]
    found = [piece for edit in edits for piece in _addresses(edit, clues)]
    if clues.category == Category.INFRA:
        found += _resources(edits, clues)
    else:
        found += _symbols(edits, clues)
        for finder in (_files, _relatives, _packages, _messages, _surroundings):
            found += [piece for edit in edits for piece in finder(edit, clues)]
    best: dict[str, DiffEvidence] = {}
    for piece in sorted(found, key=lambda piece: (-piece.weight, piece.reason)):
        best.setdefault(piece.kind, piece)
    return list(best.values())


def _files(edit: Edit, clues: Clues) -> Iterator[DiffEvidence]:
    change = edit.change
    path = change.previous or change.path
    verb = {"removed": "deletes", "renamed": "moves", "added": "adds"}.get(change.status, "changes")
    gone = 15 if verb in ("deletes", "moves") else 0
    for named, weight, where in (
        (clues.error, 70, "the error names"),
        (clues.nearby, 50, "the output names"),
    ):
        for candidate in dict.fromkeys((path, change.path)):
            if sureness := _names_file(named, candidate):
                reason = f"{verb} `{candidate}`, which {where}"
                yield DiffEvidence(round(weight * sureness) + gone, "file", reason, change.path)


def _names_file(named: Named, path: str) -> float:
    """From 0 to 1. Tools print paths from their own working folder, and imports leave out the extension."""
    bare = re.sub(r"(?:/(?:__init__|index|mod))?\.\w+$", "", path)
    is_common = stem_of(path.rpartition("/")[2]).lower() in COMMON_STEMS
    sureness = 0.0
    for said in named.paths:
        if said == path or ("/" in said and f"/{path}".endswith(f"/{said}")):
            return 1
        if said.endswith(f"/{path}") and ("/" in path or not is_common):
            sureness = max(sureness, 1 if "/" in path else 0.5)
        elif path.endswith(f"/{said}") and not is_common:
            sureness = max(sureness, 0.9)
        elif bare != path and f"/{bare}".endswith(f"/{said}") and not is_common and "." not in said:
            sureness = max(sureness, 0.9 if "/" in said else 0.7)
    tail = "/".join(bare.split("/")[-2:])
    if "/" in tail and any(f"/{tail}/" in module for module in named.modules):
        sureness = max(sureness, 0.6 if is_common else 0.9)
    return sureness


def _relatives(edit: Edit, clues: Clues) -> Iterator[DiffEvidence]:
    path = edit.change.path
    stem = stem_of(path)
    if edit.kind != "code" or stem.lower() in COMMON_STEMS:
        return
    if test := clues.subjects.get(folded(stem)):
        yield DiffEvidence(60, "module", f"changes `{path}`, which `{test}` tests", path)
    folder = path.split("/")[-2] if "/" in path else ""
    if test := clues.subjects.get(folded(folder)):
        yield DiffEvidence(42, "module", f"changes `{path}`, in the package that `{test}` tests", path)
    for said in clues.error.paths:
        name = said.rpartition("/")[2]
        if "." in name and stem_of(said) == stem and name != path.rpartition("/")[2]:
            yield DiffEvidence(50, "module", f"changes `{path}`, which goes with `{name}`", path)
        elif "/" in said and said != path and path.endswith(".go") and said.endswith(f"/{folder}"):
            yield DiffEvidence(42, "module", f"changes `{path}`, in the package that fails", path)
    if any(folded(stem) == folded(name) for name in clues.error.symbols):
        yield DiffEvidence(50, "module", f"changes `{path}`, and the error names `{stem}`", path)
    for test in clues.tests if len(stem) > 3 and is_telling(stem) else ():
        if stem.lower() in re.findall(r"[a-z0-9]+", re.sub(r"(?=[A-Z][a-z])", "_", test).lower()):
            yield DiffEvidence(35, "module", f"changes `{path}`, which `{test}` is named after", path)


def _symbols(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    wanted = clues.error.symbols | clues.nearby.symbols | clues.tests
    for edit in edits:
        removed, added, within = (
            wanted.intersection(IDENTIFIER.findall("\n".join(lines)))
            for lines in (edit.removed, edit.added, edit.scopes)
        )
        for name in removed | added | within if edit.kind != "pins" else ():
            weight, reason = _symbol_change(edit, name, name in removed, name in added, name in clues.tests)
            if name not in clues.error.symbols | clues.tests:
                weight = round(weight * 0.55)
            # A plain word is in many lines that have nothing to do with it.
            yield DiffEvidence(
                weight - (0 if is_code_shaped(name) else 15), "symbol", reason, edit.change.path
            )


def _symbol_change(edit: Edit, name: str, removed: bool, added: bool, is_test: bool) -> tuple[int, str]:
    path = edit.change.path
    if is_test and not (removed and not added):
        return 85, f"{'adds' if added and not removed else 'changes'} the test `{name}` in `{path}`"
    declares = re.compile(_DECLARES.replace("NAME", name))
    was_declared, is_declared = (any(map(declares.search, lines)) for lines in (edit.removed, edit.added))
    if was_declared:
        return (
            (85, f"changes `{name}` in `{path}`") if is_declared else (95, f"removes `{name}` from `{path}`")
        )
    if is_declared:
        return 65, f"adds `{name}` to `{path}`"
    if not (removed or added):
        return 65, f"changes `{name}` in `{path}`"
    verb = "changes" if removed and added else "adds" if added else "removes"
    return 55 if added else 45, f"{verb} a use of `{name}` in `{path}`"


def _packages(edit: Edit, clues: Clues) -> Iterator[DiffEvidence]:
    if edit.kind in ("code", "docs"):
        return
    path, is_manifest = edit.change.path, edit.kind == "pins"
    before, after = _mentions(edit.removed), _mentions(edit.added)
    own_words = {_package(word) for word in re.findall(r"[A-Za-z]+", path.rpartition("/")[2])}
    for named, share in ((clues.error, 1.0), (clues.nearby, 0.65)):
        for word in named.words:
            key, is_tool = _package(word), word in named.tools
            old, new = before.get(key), after.get(key)
            # Any word of a sentence turns up in some script; it counts where it is listed as a package.
            is_listed = any(side and side.is_entry and (side.version or is_manifest) for side in (old, new))
            if not (is_tool or is_listed):
                continue
            if old and new and old.version and new.version and old.version != new.version:
                weight, reason = 90, f"moves `{word}` from {old.version} to {new.version} in `{path}`"
            elif old and new:
                weight, reason = 45, f"changes a line with `{word}` in `{path}`"
            elif old or new:
                is_pinned = any(side and side.version for side in (old, new))
                weight = 75 if is_pinned or (is_tool and is_manifest) else 55
                reason = f"removes `{word}` from `{path}`" if old else f"adds `{word}` to `{path}`"
            elif own_words & {key, key + "rc"}:
                weight, reason = 55, f"changes `{path}`, which sets up `{word}`"
            else:
                continue
            yield DiffEvidence(round(weight * share), "package", reason, path)


class _Mention(NamedTuple):
    version: str  # that follows the word, or nothing
    is_entry: bool  # the line is about this word, or its version comes straight after it


def _mentions(lines: Sequence[str]) -> dict[str, _Mention]:
    mentions: dict[str, _Mention] = {}
    for line in lines:
        words = list(WORD.finditer(line))
        for word in words:
            version = _VERSION.search(line, word.end(), word.end() + 60)
            is_entry = len(words) <= 3 or (version is not None and version.start() - word.end() <= 6)
            key, mention = _package(word[0]), _Mention(version[0] if version else "", is_entry)
            if key not in mentions or (mention.version and not mentions[key].version):
                mentions[key] = mention
    return mentions


def _package(word: str) -> str:
    """A distribution is often its module's name with a prefix or suffix for the language."""
    return folded(
        re.sub(
            r"^(?:python3?-|py(?=\w{3})|setup-|lib(?=\w{3}))|-(?:py|python|rs|js|dev|action)$",
            "",
            word.lower(),
        )
    )


def _messages(edit: Edit, clues: Clues) -> Iterator[DiffEvidence]:
    def quoted(lines: Sequence[str]) -> set[str]:
        texts = ("".join(pair).strip() for line in lines for pair in _LITERAL.findall(line))
        return {text for text in texts if " " in text and len(text) >= 14 and text in clues.text}

    before, after, path = quoted(edit.removed), quoted(edit.added), edit.change.path
    if after - before:
        yield DiffEvidence(75, "message", f"adds text that the error quotes to `{path}`", path)
    elif before - after:
        yield DiffEvidence(70, "message", f"removes text that the error quotes from `{path}`", path)


def _addresses(edit: Edit, clues: Clues) -> Iterator[DiffEvidence]:
    before, after, path = "\n".join(edit.removed), "\n".join(edit.added), edit.change.path
    for address in clues.addresses:
        whole = re.compile(rf"(?<![\w.-]){re.escape(address)}(?![\w-])")
        # A lock file repeats its registry's host for every package.
        if whole.search(after) and not whole.search(before) and ("/" in address or edit.kind != "pins"):
            yield DiffEvidence(70, "address", f"adds `{address}` to `{path}`", path)


def _resources(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    """An image, runner label or the like that an infrastructure error quotes, and the set-up newly uses."""
    names = re.findall(r"(?<![\w/.:-])\w+(?:[/.:-]\w+)+", clues.text)
    specific = [name for name in names if re.search(r"[a-z]{3}.*[/:-].*\d|[a-z]{3}/[\w.-]+:\w", name)]
    for edit in edits:
        if edit.kind in ("workflow", "image", "script"):
            before, after, path = "\n".join(edit.removed), "\n".join(edit.added), edit.change.path
            for name in specific:
                if name in after and name not in before:
                    yield DiffEvidence(65, "address", f"adds `{name}` to `{path}`", path)


def _surroundings(edit: Edit, clues: Clues) -> Iterator[DiffEvidence]:
    """Changes that reach every job. They count for more where the failure is not in the project's code."""
    path, category = edit.change.path, clues.category
    if edit.change.patch and not (edit.added or edit.removed):
        return
    if path == clues.workflow_path:
        weight = {Category.CONFIG: 60, Category.UNKNOWN: 40, Category.TIMEOUT: 40}.get(category, 30)
        yield DiffEvidence(weight, "setup", f"changes the failing workflow, `{path}`", path)
    elif edit.kind == "workflow" and not path.startswith(".github/workflows/"):
        yield DiffEvidence(25, "setup", f"changes the action `{path}`", path)
    elif edit.kind == "image":
        yield DiffEvidence(25, "setup", f"changes the image in `{path}`", path)
    elif edit.kind == "pins":
        yield DiffEvidence(45 if category == Category.DEPENDENCY else 25, "setup", f"changes `{path}`", path)
    elif edit.kind == "script" and re.match(r"\.?ci/", path):
        yield DiffEvidence(20, "setup", f"changes the CI script `{path}`", path)
