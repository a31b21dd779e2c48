"""A commit removes, changes or begins to use a function, type or variable that the failure names."""

import re
from collections.abc import Iterable, Iterator, Sequence

from whyred.blame.clues import Clues
from whyred.blame.diffs import Edit
from whyred.blame.evidence.files import is_named_anywhere
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.names import IDENTIFIER, file_name, folded, folder_of, is_code_shaped, stem_of
from whyred.category import Category

_MANY_TESTS = 3
_FAINTEST = 5
_QUALIFIED = re.compile(r"(?<![\w/])(\w+)(?:\.|::)(\w+)\b(?![:/])")
_DEFINES = (
    r"\b(?:def|fn|func|function|fun|class|struct|enum|trait|interface|type|define|export (?:const|let|var))\b"
    r"(?: \([^)]*\))? +(?:self\.)?NAME\b(?! *[*&]| +\w+ *[;,=)])"
)
_DEFINITION = re.compile(_DEFINES.replace("NAME", r"(\w+)"))
_TOP_LEVEL = rf"{_DEFINES}|^\w[\w:<>,*& ]{{0,100}}[ *&]NAME *\("
_DECLARES = "|".join(
    (
        _DEFINES,
        r"\b(?:const|let|var|val) +NAME\b",
        r"^\s*(?:from \S+ )?(?:import|export|use|pub use|using)\b.*\bNAME\b",
        r"^\s*(?:pub |self\.|this\.)?[\"']?NAME[\"']?\s*(?:[:=](?![:=])|,?$|\([^()]*\) *(?::[^{]*)?\{)",
        # After a type, as in C or Java.
        r"^\s*(?!(?:return|await|new|else|throw|raise|assert|yield|if|elif|while|with|for|not)\b)"
        r"\w[\w:<>,*&\[\] ]{0,100}[ *&](?:\w+::)?NAME\s*[(;=]",
    )
)


def changed_symbols(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    for edit in (edit for edit in edits if edit.kind != "manifest"):
        members = _members_in_error(edit, clues)
        in_error = clues.error.symbols | clues.tests | members
        wanted = in_error | clues.nearby.symbols
        removed, added = wanted & _names(edit.removed), wanted & _names(edit.added)
        around = _enclosing_names(edit)
        is_named = bool(removed or added) and is_named_anywhere(edit.path, clues)
        for name in removed | added | (wanted & around):
            if name in clues.tests and (name in added or name not in removed):
                verb = "adds" if name in added - removed else "changes"
                # One test's change does not explain why many others fail with it.
                weight = 85 if len(clues.tests - added - around) < _MANY_TESTS else 50
                yield DiffEvidence(weight, "symbol", f"{verb} the test `{name}` in `{edit.path}`", edit.path)
                continue
            weight, reason = _symbol_change(edit, name, name in removed, name in added, is_named)
            if name not in in_error:
                weight = round(weight * 0.55)
            # A plain word is also the name of local variables that have nothing to do with the error.
            is_placed = is_named or name in members or any(f"'{each}'" in clues.text for each in around)
            if not (is_code_shaped(name) or is_placed or _matches(_TOP_LEVEL, name, edit.removed)):
                weight = max(weight - 30, _FAINTEST)
            yield DiffEvidence(weight, "symbol", reason, edit.path)
        for name in around:
            if test := clues.subjects.get(folded(name)):
                reason = f"changes `{name}` in `{edit.path}`, which `{test}` tests"
                yield DiffEvidence(62, "symbol", reason, edit.path)


def _members_in_error(edit: Edit, clues: Clues) -> set[str]:
    """Return the names that a compiler's error qualifies with this file's or package's: `store.Get`."""
    homes = {stem_of(edit.path), file_name(folder_of(edit.path))}
    qualified = _QUALIFIED.findall(clues.text) if clues.category == Category.BUILD else ()
    return {name for home, name in qualified if home in homes}


def _symbol_change(
    edit: Edit, name: str, is_removed: bool, is_added: bool, is_named: bool
) -> tuple[int, str]:
    path = edit.path
    was_declared, is_declared = _matches(_DECLARES, name, edit.removed), _matches(_DECLARES, name, edit.added)
    if was_declared and not is_declared:
        return 95 if _matches(_DEFINES, name, edit.removed) else 90, f"removes `{name}` from `{path}`"
    if was_declared:
        return 78, f"changes `{name}` in `{path}`"
    if is_added and not is_removed:
        verb = f"adds `{name}` to" if is_declared else f"adds a use of `{name}` to"
        return 72 if is_named else 50 if is_declared else 42, f"{verb} `{path}`"
    if not is_removed:
        return 60, f"changes `{name}` in `{path}`"
    return (55 if is_named else 40), f"{'changes' if is_added else 'removes'} a use of `{name}` in `{path}`"


def _enclosing_names(edit: Edit) -> set[str]:
    """Return the names of the functions or classes in which the changes are made."""
    names = set()
    for hunk in edit.hunks:
        current = re.findall(r"(\w+) *\(", hunk.scope)[-1:] or _DEFINITION.findall(hunk.scope)
        for line in hunk.lines:
            if defined := _DEFINITION.findall(line.text):
                current = defined if line.sign == " " else []
            elif line.sign == " " and line.text in ("}", "};", "end"):
                current = []
            elif line.sign != " " and line.text[:1].isspace():
                names.update(current)
    return names


def _names(lines: Iterable[str]) -> frozenset[str]:
    return frozenset(IDENTIFIER.findall("\n".join(lines)))


def _matches(template: str, name: str, lines: Iterable[str]) -> bool:
    whole = re.compile(rf"\b{name}\b")
    return any(re.search(template, whole.sub("NAME", line)) for line in lines if name in line)
