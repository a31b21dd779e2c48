"""Who owns a file, by the default branch's CODEOWNERS."""

from collections.abc import Sequence

from whyred.blame.owners import LOCATIONS, owners_of, parse_codeowners
from whyred.pipeline.workspace import Workspace


def fetch_owners(workspace: Workspace, paths: Sequence[str]) -> tuple[str, ...]:
    if not paths:
        return ()
    files = map(workspace.github.file, LOCATIONS)
    return owners_of(paths, parse_codeowners(next((data for data in files if data is not None), b"")))
