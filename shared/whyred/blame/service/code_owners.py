"""Who owns a file, by the default branch's CODEOWNERS."""

from collections.abc import Sequence

from whyred.blame.owners import LOCATIONS, owners_of, parse_codeowners
from whyred.ports.forge import Forge


def fetch_owners(forge: Forge, paths: Sequence[str]) -> tuple[str, ...]:
    if not paths:
        return ()
    files = map(forge.file, LOCATIONS)
    return owners_of(paths, parse_codeowners(next((data for data in files if data is not None), b"")))
