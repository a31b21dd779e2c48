"""Dart, Elixir, Erlang, Haskell, Lua, R and other less common languages."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    CROSS,
    LIKELY,
    PLACE,
    MessagePlace,
    Precedence,
    Role,
    Rule,
)

RULES = (
    Rule(
        "erlang-test",
        patterns=(
            r"^(?P<test>\w+:\w+) failed on line \d+$",
            r"(?P<test>.+?)\.\.\.\*(?:failed|timed out)\*$",
            r"^%%% (?P<test>\w+ ==> \S+): FAILED$",
        ),
        matches=(
            "cart_SUITE:adds_an_item failed on line 9",
            "cart_tests: total_test...*failed*",
            "%%% cart_SUITE ==> adds_an_item: FAILED",
        ),
        ignores=("cart_tests: failure_test...ok",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "busted",
        patterns=(
            r"^\[  (?:FAILED|ERROR ) +\] (?P<file>\S+)(?: @ |:)(?P<line>\d+): (?P<test>.+)",
            r"^(?:Failure|Error) (?:->|→) (?P<test>\S+ @ \d+)",
        ),
        matches=(
            "[  FAILED  ] spec/cart_spec.lua @ 9: cart adds an item",
            "Failure -> spec/cart_spec.lua @ 9",
        ),
        ignores=("Pending -> spec/cart_spec.lua @ 9", "3 successes / 0 failures / 0 errors"),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "testthat",
        patterns=(
            r"^(?:──|--) (?:\d+\. )?(?:Failure|Error)(?: \([^)]*\))?: (?P<test>.+?)(?: +\(@.*\))? +(?:─|-)",
        ),
        matches=("── Failure ('test-cart.R:9:3'): adds an item ──",),
        ignores=("── Warning ('test-cart.R:9:3'): adds an item ──",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    # In order: tasty, AVA, Dart, Julia, Robot Framework, Zig, Behat, Cucumber, Firefox and behave.
    Rule(
        "named-failure",
        patterns=(
            r"(?P<test>.+?):(?:  +FAIL| +FAIL \([\d.]+s\))$",
            rf"^{CROSS} \[fail\]: (?P<test>.+)",
            r"^(?:\d\d:\d\d )?\+\d+(?: ~\d+)? -\d+: (?P<test>.+) \[E\]$",
            rf"(?P<test>.+): (?:Test Failed|Error During Test) at {PLACE}",
            r"(?P<test>.+?) +\| FAIL \|$",
            r"^error: '(?P<test>[^']*test[^']*)' failed: (?P<message>.*)",
            rf"^\d{{3}} Scenario: (?P<test>.*?) +# {PLACE}",
            rf"^cucumber (?:-p \S+ )?{PLACE} # Scenario(?: Outline)?: (?P<test>.+)",
            r"TEST-UNEXPECTED-[A-Z]+ \| (?P<test>[^|]+?) \| (?P<message>.*)",
            r"^(?P<file>\S+\.feature):(?P<line>\d+)  (?P<message>(?P<test>\S.*))",
        ),
        matches=(
            "adds an item:      FAIL (0.02s)",
            "✘ [fail]: cart › adds an item",
            "00:03 +4 -1: Cart adds an item [E]",
            "adds an item: Test Failed at /shop/test/runtests.jl:9",
            "Adds An Item      | FAIL |",
            "error: 'cart.test.adds an item' failed: expected 4, found 3",
            "001 Scenario: Add an item # features/cart.feature:9",
            "cucumber features/cart.feature:9 # Scenario: Add an item",
            "TEST-UNEXPECTED-FAIL | cart/test_total.html | got 3, expected 4",
            "features/cart.feature:9  Add an item",
        ),
        ignores=("Adds An Item      | PASS |", "reports an error:      OK"),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "exunit",
        patterns=(r"^\d+\) (?P<test>(?:test|doctest|property) .* \([A-Z][\w.]+\))$",),
        matches=("1) test adds an item (Shop.CartTest)",),
        ignores=("* test adds an item (Shop.CartTest)",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="mix test {file}:{line}",
    ),
    Rule(
        "flutter",
        patterns=(r"^##\[group\]❌ (?P<test>.+) \(failed\)$",),
        matches=("##[group]❌ test/cart_test.dart: adds an item (failed)",),
        ignores=("##[group]✅ test/cart_test.dart: reports an error",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "other-lint",
        patterns=(
            r"^(?:┃ )?\[[CDFRW]\] (?:↑|↗|→|↘|↓) ",
            r"^(?:info|warning|error) (?:•|-) .* (?:•|-) [a-z_]+$",
            rf"^{PLACE}(?:-\d+)?: (?:Suggestion|style|performance|portability): ",
            r'^\{"message": ?".*"path": ?"(?P<file>[^"]+)".*"severity": ?"ERROR"',  # reviewdog's format
            r"^L: *(?P<line>\d+) \| P: *\d+ \| ",
            r"^(?:--- failure \w+: |Check: CKV\w+: .*FAILED|Lint(?:er)? (?:error|warning)s? in "
            r"|\* line \d+, col \d+: )",
        ),
        matches=(
            "┃ [R] ↗ Modules should have a @moduledoc tag.",
            "info • Unused import • lib/cart.dart:3:8 • unused_import",
            "src/Cart.hs:3:9-14: Suggestion: Redundant bracket",
            '{"message": "No such word", "location": {"path": "cart.md"}, "severity": "ERROR"}',
            "L:   3 | P:   1 | LT01 | Expected a single space.",
            "--- failure function_missing: pub fn removed or renamed ---",
        ),
        ignores=("src/Cart.hs:3:9-14: Ignore: Redundant bracket",),
        category=Category.LINT,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "package-check",
        patterns=(
            r"^\* checking .* \.\.\. (?:ERROR|WARNING)$",
            r"^(?:❯|>) checking .* \.\.\. (?:ERROR|WARNING)$",
        ),
        matches=("* checking examples ... ERROR", "❯ checking for missing documentation entries ... WARNING"),
        ignores=("* checking examples ... OK",),
        category=Category.LINT,
        weight=LIKELY,
        message=MessagePlace.BELOW,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "other-packages",
        patterns=(
            r"(?:error NU\d{4}: |Your requirements could not be resolved|CocoaPods could not find compatible"
            r"|Could not resolve package dependencies)",
        ),
        matches=("Shop.csproj : error NU1101: Unable to find package Cart.",),
        ignores=("Shop.csproj : warning NU1603: Unable to find package Cart 9.",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "other-compiler",
        patterns=(
            r"^(?:\*\* \((?:Compile|Syntax|TokenMissing)Error\)|(?:PHP )?Parse error: )",
            r"^(?P<file>\S+\.(?:[eh]rl|pyx|proto)):(?P<line>\d+):(?:\d+:)? [^W]",
            r"^(?:! (?:LaTeX Error|Undefined control sequence|Package \w+ Error)|configure: error: )",
        ),
        matches=(
            "** (CompileError) lib/cart.ex:3: undefined function total/0",
            "src/cart.erl:3: function total/0 undefined",
            "configure: error: libcart was not found",
        ),
        ignores=("src/cart.erl:3: Warning: variable 'Total' is unused",),
        category=Category.BUILD,
    ),
)
