"""Evidence that looks as if it explained the error, where something else speaks against it."""

import re

from whyred.blame.clues import Clues
from whyred.blame.diffs import Edit
from whyred.blame.evidence.files import is_named_anywhere
from whyred.blame.evidence.weights import DiffEvidence
from whyred.blame.names import IDENTIFIER
from whyred.blame.shapes import only_adds_definitions

_DATA_FILE = re.compile(r"\.(?:json|ya?ml|toml|ini|cfg|env|properties)$")
_SHARE_OF_A_COPY = 0.65
_MOST_FOR_A_WITNESS = 45


def with_doubts(piece: DiffEvidence, edit: Edit, clues: Clues) -> DiffEvidence:
    if _may_be_a_copy(piece, clues):
        return piece._replace(weight=round(piece.weight * _SHARE_OF_A_COPY))
    if piece.weight > _MOST_FOR_A_WITNESS and _only_adds_a_witness(edit, clues):
        return piece._replace(weight=_MOST_FOR_A_WITNESS)
    return piece


def _may_be_a_copy(piece: DiffEvidence, clues: Clues) -> bool:
    """The projects of a monorepo often have the same text or key, and each uses only its own."""
    is_value = piece.kind == "value" or (piece.kind == "symbol" and bool(_DATA_FILE.search(piece.path)))
    return is_value and clues.is_elsewhere(piece.path) and not is_named_anywhere(piece.path, clues)


def _only_adds_a_witness(edit: Edit, clues: Clues) -> bool:
    """A new test that fails together with an old one did not break the old one."""
    new = clues.tests.intersection(IDENTIFIER.findall("\n".join(edit.added))) if len(clues.tests) > 1 else ()
    return 0 < len(new) < len(clues.tests) and only_adds_definitions(edit)
