"""Who owns a file, by the default branch's CODEOWNERS."""

from collections.abc import Sequence

from whyred.blame.owners import LOCATIONS, owners_of, parse_codeowners
from whyred.logs.decoding import encoding_of
from whyred.ports.forge import Forge


def fetch_codeowners(forge: Forge) -> str:
    data = next((data for data in map(forge.file, LOCATIONS) if data is not None), b"")
    return data.decode(encoding_of(data), "replace")


def fetch_owners(forge: Forge, paths: Sequence[str]) -> tuple[str, ...]:
    return owners_of(paths, parse_codeowners(fetch_codeowners(forge).encode())) if paths else ()
