"""Go: the compiler, modules, go test, Ginkgo and golangci-lint."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    LIKELY,
    Role,
    Rule,
    Trait,
)

RULES = (
    Rule(
        "go-test",
        patterns=(r"^--- FAIL: (?P<test>\S+)",),
        matches=("--- FAIL: TestTotal/two_items (0.00s)",),
        ignores=("--- PASS: TestError (0.00s)",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="go test {suite} -run {test}",
    ),
    Rule(
        "gotestsum",
        patterns=(r"^=== FAIL: (?P<suite>\S+) (?P<test>[A-Z]\S+)(?: \(re-run (?P<attempt>\d\d?)\))?",),
        matches=("=== FAIL: cart TestTotal (0.00s)",),
        ignores=("=== SKIP: cart TestTotal (0.00s)", "=== RUN   TestFailure"),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="go test {suite} -run {test}",
    ),
    # After `panic: test timed out`, it heads the list of the tests that had not ended.
    Rule(
        "go-package",
        patterns=(r"^FAIL\s+(?P<suite>[\w./-]+)\s+(?:[\d.]+s|\[\w+ failed\])$",),
        matches=("FAIL\texample.com/shop/cart\t0.012s",),
        ignores=("ok  \texample.com/shop/cart\t0.012s", "FAIL src/cart.test.js"),
        role=Role.TESTS_END,
    ),
    Rule(
        "ginkgo",
        patterns=(r"^\[(?:FAIL|Fail|PANICKED!|TIMEDOUT)\] (?P<test>.*\[(?:It|\w+Each|\w+Suite)\].*)",),
        matches=("[FAIL] Cart [It] adds an item",),
        ignores=("[FAIL] the cart is empty",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "go-modules",
        patterns=(
            r"(?:missing go\.sum entry|no required module provides package|updates to go\.mod needed"
            r"|invalid version: unknown revision|go\.mod requires go >=)",
            r"^(?:go: .*(?:invalid version|404 Not Found|410 Gone|inconsistent vendoring|cannot find module"
            r"|errors parsing)|verifying .* checksum mismatch)",
        ),
        matches=(
            "main.go:4:2: missing go.sum entry for module providing package example.com/cart",
            "go: example.com/cart@v9.0.0: invalid version: bad tag",
        ),
        ignores=(
            "go: example.com/cart@v9.0.0: latest version: good tag",
            "go: added example.com/cart v1.0.0",
        ),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "golangci-lint",
        patterns=(
            r"^(?P<file>\S+\.go):(?P<line>\d+)(?::\d+)?: .* \((?:[a-z][a-z0-9_]{2,}|[A-Z]{1,2}\d{4})\)$",
        ),
        matches=("cart/cart.go:9:2: Error return value is not checked (errcheck)",),
        ignores=("cart/cart.go:9:2: Error return value is not checked", "cart/cart.go:9:2: undefined: total"),
        category=Category.LINT,
        reproduce="golangci-lint run",
    ),
    Rule(
        "go-build",
        patterns=(r"^(?:vet: )?(?P<file>\S+\.go):(?P<line>\d+):\d+: \S",),
        matches=("cart/cart.go:9:2: undefined: total",),
        ignores=("cart/cart.go:9: undefined: total", "cart_test.go:9: got 3, want 4"),
        category=Category.BUILD,
        reproduce="go vet ./...",
        traits={Trait.CHECKS_EVERY_FILE, Trait.FINDING},
    ),
    Rule(
        "go-panic",
        patterns=(r"^(?:panic|fatal error): \S",),
        matches=("panic: runtime error: index out of range [3] with length 3",),
        ignores=("no panic: index in range [2] with length 3",),
        weight=LIKELY,
    ),
)
