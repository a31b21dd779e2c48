"""The ways in which a commit's diff can bear on a failure. Each piece of evidence can be said in words."""

from collections.abc import Iterable

from whyred.blame.clues import Clues
from whyred.blame.diffs import Diff, Edit
from whyred.blame.evidence import files, lines, packages, settings, setup, symbols, values
from whyred.blame.evidence.doubts import with_doubts
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.shapes import is_reformatted
from whyred.category import Category

__all__ = ["DiffEvidence", "evidence_against"]

_FINDERS = (
    files.named_files,
    files.related_files,
    lines.quoted_lines,
    symbols.changed_symbols,
    values.changed_values,
    settings.changed_settings,
    setup.changed_tools,
    setup.changed_setup,
)


def evidence_against(diff: Diff, clues: Clues, known: Iterable[DiffEvidence] = ()) -> list[DiffEvidence]:
    """Return the best piece of each kind, strongest first. `known` was found with other commits' help."""
    edits = [Edit(change) for change in diff.files]
    if clues.category == Category.TEST:  # compilers and linters do read comments and layout
        edits = [edit for edit in edits if not (edit.is_cosmetic or is_reformatted(edit))]
    found = list(setup.new_addresses(edits, clues))
    if clues.category == Category.INFRA:
        found += setup.new_resources(edits, clues)
    else:
        found += [piece for piece in known if any(piece.path == edit.path for edit in edits)]
        found += packages.changed_packages(edits, diff.title, clues)
        found += [piece for finder in _FINDERS for piece in finder(edits, clues)]
    by_path = {edit.path: edit for edit in edits}
    found = [with_doubts(piece, by_path[piece.path], clues) for piece in found]
    best: dict[str, DiffEvidence] = {}
    for piece in sorted(found, key=lambda piece: (-piece.weight, piece.reason)):
        best.setdefault(piece.kind, piece)
    return list(best.values())
