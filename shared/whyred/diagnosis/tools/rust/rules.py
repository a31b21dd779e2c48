"""Rust: rustc, Cargo, Clippy and rustfmt."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    FILE,
    LIKELY,
    PLACE,
    MessagePlace,
    Precedence,
    Role,
    Rule,
    Trait,
)

RULES = (
    Rule(
        "cargo-test",
        patterns=(
            r"^test (?P<test>.+?)(?: - should panic)? \.\.\. FAILED",
            r"^---- (?P<test>.+) stdout ----$",
            r"^(?:TRY \d+ )?(?:FAIL|SIG[A-Z]+|TIMEOUT|ABORT) \[ *[\d.]+s\] (?:\([^)]*\) )?\S+ (?P<test>\S+)$",
        ),
        matches=(
            "test cart::tests::adds_an_item ... FAILED",
            "---- cart::tests::adds_an_item stdout ----",
            "FAIL [   0.004s] (3/9) shop cart::tests::adds_an_item",
        ),
        ignores=("test cart::tests::failed_payment ... ok",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="cargo test {test}",
    ),
    Rule(
        "cargo",
        patterns=(
            r"^error: (?:could not (?:compile|document)|aborting due to|build failed"
            r"|(?:doc)?test(?: run)? failed|\d+ targets? failed)",
            r"^warning: build failed, waiting for other jobs",
        ),
        matches=(
            "error: could not compile `cart` (lib) due to 1 previous error",
            "warning: build failed, waiting for other jobs to finish...",
        ),
        ignores=(
            "warning: build finished, waiting for other jobs to finish...",
            "error: could not find `Cargo.toml`",
        ),
        role=Role.WRAPPER,
        precedence=Precedence.TEST_REPORT,  # one of them is worded as a warning
    ),
    Rule(
        "cargo-resolve",
        patterns=(
            r"^error: (?:failed to (?:select a version|get `|load source|download|parse (?:manifest|lock))"
            r"|no matching package|the lock file .* needs to be)",
            r"^error: (?:package `.*` cannot be built because|rustc \S+ is not supported by"
            r"|cannot update the lock file)",
        ),
        matches=(
            'error: failed to select a version for the requirement `cart = "^9"`',
            "error: package `cart v9.0.0` cannot be built because it requires rustc 1.99 or newer",
        ),
        ignores=('note: selected a version for the requirement `cart = "^9"`',),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "rustfmt",
        patterns=(rf"^Diff in (?:\\\\\?\\)?{FILE}(?: at line |:)(?P<line>\d+)",),
        matches=("Diff in /shop/src/cart.rs:3:",),
        ignores=("No diff in /shop/src/cart.rs",),
        category=Category.LINT,
        reproduce="cargo fmt --check",
        traits={Trait.SHOWS_DIFF, Trait.DIFF_FOLLOWS},
    ),
    Rule(
        "rustc",
        patterns=(r"^error\[E\d{4}\]: ",),
        matches=("error[E0425]: cannot find value `total` in this scope",),
        ignores=(
            "warning[E0425]: cannot find value `total` in this scope",
            "warning[E0170]: pattern binding is named the same as a variant",
        ),
        category=Category.BUILD,
        reproduce="cargo build",
        traits={Trait.CHECKS_EVERY_FILE},
    ),
    Rule(
        "rust-panic",
        patterns=(rf"^thread '.*' (?:\(\d+\) )?panicked at {PLACE}:$",),
        matches=("thread 'main' panicked at src/cart.rs:3:9:",),
        ignores=("thread 'main' paused at src/cart.rs:3:9:", "thread 'main' finished"),
        weight=LIKELY,
        message=MessagePlace.BELOW,
    ),
    # rustc's and Clippy's errors without a code. Other tools have adopted the layout.
    Rule(
        "rust-diagnostic",
        patterns=(r"^(?:error:|ERROR) \S",),
        matches=("error: this `if` has identical blocks",),
        ignores=("warning: this `if` has identical blocks", "warning: unused variable: `error`"),
        category=Category.BUILD,
        located=True,
        precedence=Precedence.FALLBACK,
    ),
)
