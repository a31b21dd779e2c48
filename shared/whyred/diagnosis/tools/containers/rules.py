"""Docker, Nix, Terraform and other tools that package and deploy."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    LIKELY,
    Role,
    Rule,
)

RULES = (
    Rule(
        "docker",
        patterns=(
            r"^(?:ERROR: |(?:Error: )?buildx failed with: ERROR: )?failed to (?:solve|build"
            r"|compute cache key):"
            r"|^(?:COPY|ADD) failed: ",
        ),
        matches=('ERROR: failed to solve: failed to compute cache key: "/cart": not found',),
        ignores=(
            'WARNING: failed to reuse: failed to compute a cache key: "/cart": not cached',
            "#4 DONE 0.1s",
        ),
        category=Category.BUILD,
        weight=LIKELY,
        summary=True,
    ),
    Rule(
        "image",
        patterns=(
            r"(?:manifest unknown|manifest for \S+ not found:|pull access denied|no matching manifest for"
            r"|failed to resolve source metadata)",
        ),
        matches=("Error response from daemon: manifest for cart:9 not found: manifest unknown",),
        ignores=("Response from daemon: manifest for cart:9 found: manifest known",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "nix-dependency",
        patterns=(
            r"^(?:error: (?:\d+ dependencies of derivation|Build failed due to failed dependency)"
            r"|Reason: \d+ dependenc\w+ failed)",
        ),
        matches=("error: 1 dependencies of derivation '/nix/store/cart.drv' failed to build",),
        ignores=("error: hash mismatch in fixed-output derivation '/nix/store/cart.drv':",),
        role=Role.WRAPPER,
    ),
    Rule(
        "nix-hash",
        patterns=(r"^error: hash mismatch in fixed-output derivation",),
        matches=("error: hash mismatch in fixed-output derivation '/nix/store/cart.drv':",),
        ignores=("warning: hash mismatch in fixed-output derivation '/nix/store/cart.drv':",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "terraform",
        patterns=(
            r"^(?:│ )?Error: (?:Unsupported (?:argument|attribute|block)|Missing required argument"
            r"|Reference to undeclared"
            r"|Invalid (?:reference|value|function|index)|Error acquiring the state lock"
            r"|No value for required variable)",
        ),
        matches=("│ Error: Unsupported argument",),
        ignores=("│ Warning: Unsupported argument",),
        category=Category.CONFIG,
    ),
    Rule(
        "deployment",
        patterns=(
            r"^(?:ERROR: \(gcloud\.[\w.-]+\) |Error from server \(\w+\): |Error: (?:UPGRADE"
            r"|INSTALLATION) FAILED: "
            r"|fatal: \[\S+\]: (?:FAILED|UNREACHABLE)! )",
            r"An error occurred \(\w+\) when calling the ",
        ),
        matches=(
            "Error: UPGRADE FAILED: another operation is in progress",
            "An error occurred (NoSuchBucket) when calling the PutObject operation",
        ),
        ignores=(
            "Warning: UPGRADE SKIPPED: another operation is in progress",
            "Warning from server (Deprecated): use v2",
        ),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
)
