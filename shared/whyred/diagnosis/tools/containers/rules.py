"""Docker and container registries."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    LIKELY,
    Rule,
)

RULES = (
    Rule(
        "docker",
        patterns=(
            r"^(?:ERROR: |Error: buildx failed with: ERROR: )?failed to (?:solve|build|compute cache key):"
            r"|^(?:COPY|ADD) failed: ",
        ),
        matches=('ERROR: failed to solve: failed to compute cache key: "/cart": not found',),
        ignores=("#4 DONE 0.1s",),
        category=Category.BUILD,
        weight=LIKELY,
        summary=True,
    ),
    Rule(
        "image",
        patterns=(
            r"(?:manifest unknown|manifest for \S+ not found|pull access denied|no matching manifest for"
            r"|failed to resolve source metadata)",
        ),
        matches=("Error response from daemon: manifest for cart:9 not found: manifest unknown",),
        ignores=("Pulling the manifest for cart:9",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
)
