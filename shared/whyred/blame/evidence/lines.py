"""A commit wrote the very line at which the failure is reported."""

from collections.abc import Iterator, Mapping, Sequence

from whyred.blame.clues import Clues, Place
from whyred.blame.diffs import Diff, Edit
from whyred.blame.evidence.files import is_file, is_named_anywhere
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.names import file_name
from whyred.blame.shapes import only_adds_definitions

_CLOSE = 3  # lines
_MAY_BE_THE_FILE = 0.5  # below this, it is a namesake in another part of a monorepo
_SHORTEST_QUOTE = 10  # characters, without spaces: `return 0;` is everywhere


def line_authors(diffs: Mapping[str, Diff], clues: Clues) -> dict[str, list[DiffEvidence]]:
    """Follow each line that the output names back through `diffs`, newest first, as `git blame` does."""
    found: dict[str, list[DiffEvidence]] = {}
    edits = {sha: [Edit(change) for change in diff.files] for sha, diff in diffs.items()}
    for place in clues.places:
        numbers: dict[str, int | None] = {}  # in each file that it may be in; None: its author was found
        for sha, diff in diffs.items():
            for edit in edits[sha]:
                if file_name(edit.path) != file_name(place.path) or edit.change.status == "removed":
                    continue
                sureness, number = is_file(place.path, edit.path, clues), numbers.get(edit.path, place.line)
                if sureness >= _MAY_BE_THE_FILE and number is not None:
                    found.setdefault(sha, []).extend(_at_line(edit, number, place, sureness, clues))
                    if not diff.is_merge:  # the commits that a merge brings in follow with the same lines
                        numbers[edit.change.previous or edit.path] = edit.line_before(number)
    return found


def _at_line(edit: Edit, number: int, place: Place, sureness: float, clues: Clues) -> Iterator[DiffEvidence]:
    where = "where the error is" if place.is_error else "which the output names"
    weight = (85 if place.is_error else 68) * (0.5 + sureness / 2)
    written = next((line.text for line in edit.lines if line.sign == "+" and line.new == number), None)
    # If the output quotes other code, the file was generated or patched before it was built.
    if written is not None and clues.source and place.is_error and not _is_quoted(written, clues):
        weight *= 0.7
    is_close = any(line.sign != " " and abs(line.new - number) <= _CLOSE for line in edit.lines)
    if edit.line_before(number) is None:
        reason = f"writes line {place.line} of `{edit.path}`, {where}"
        yield DiffEvidence(round(weight), "file", reason, edit.path)
    elif is_close and not only_adds_definitions(edit):
        reason = f"changes `{edit.path}` next to line {place.line}, {where}"
        yield DiffEvidence(round(weight * 0.72), "file", reason, edit.path)


def quoted_lines(edits: Sequence[Edit], clues: Clues) -> Iterator[DiffEvidence]:
    for edit in edits if clues.source else ():
        before = {_squeezed(line) for line in edit.removed}
        new = [line for line in map(_squeezed, edit.added) if line not in before]
        if any(len(line) >= _SHORTEST_QUOTE and _is_quoted(line, clues) for line in new):
            is_named = is_named_anywhere(edit.path, clues)
            reason = f"adds the line that the error quotes to `{edit.path}`"
            yield DiffEvidence(88 if is_named else 45, "quote", reason, edit.path)


def _is_quoted(line: str, clues: Clues) -> bool:
    squeezed = _squeezed(line)
    # Tools cut a long line short.
    return squeezed in clues.source or any(len(cut) > 20 and squeezed.startswith(cut) for cut in clues.source)


def _squeezed(line: str) -> str:
    return "".join(line.replace("\\", "/").split())
