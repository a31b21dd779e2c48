"""Failed tests under less common runners, most of which say everything in a line or two."""

from whyred.category import Category
from whyred.diagnosis.rule import CROSS, FILE, LAST_RESORT, PLACE, MessagePlace, Role, Rule

RULES = (
    Rule(
        "no-tests",
        patterns=(r"^No tests found, exiting with code 1",),
        matches=("No tests found, exiting with code 1",),
        ignores=("No tests found, exiting with code 0",),
        category=Category.CONFIG,
    ),
    Rule(
        "none-selected",
        patterns=(r"^=* ?(?:no tests ran|\d+ deselected) in \d",),
        matches=("===== no tests ran in 0.01s =====", "3 deselected in 0.01s"),
        ignores=("===== 1 passed, 3 deselected in 0.01s =====",),
        category=Category.CONFIG,
        weight=LAST_RESORT,
    ),
    Rule(
        "doctest",
        patterns=(r"^Failed example:$",),
        matches=("Failed example:",),
        ignores=("Failed examples:",),
        category=Category.TEST,
    ),
    Rule(
        "outlived-tests",
        patterns=(r"^(?:● +Cannot log after tests are done|goleak: Errors on successful test run)",),
        matches=("●  Cannot log after tests are done.", "goleak: Errors on successful test run: found 2"),
        ignores=("Logging ends after the tests",),
        category=Category.TEST,
    ),
    # No test, but numbered like one, so it has to come before `numbered-test`.
    Rule(
        "php-cs-fixer",
        patterns=(r"^\d+\) (?P<file>\S+\.php)(?: \(.*\))?$",),
        matches=("1) src/Cart.php (no_unused_imports)",),
        ignores=("1) CartTest::testTotal",),
        category=Category.LINT,
        reproduce="vendor/bin/php-cs-fixer check --diff {file}",
    ),
    Rule(
        "phpt",
        patterns=(r"^(?:FAIL|LEAK|BORK) (?P<test>.*) \[(?P<file>\S+\.phpt)\]",),
        matches=("FAIL Cart adds an item [tests/cart_001.phpt]",),
        ignores=("PASS Cart reports an error [tests/cart_002.phpt]",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "junit-console",
        patterns=(
            r"^JUnit (?:Jupiter|Vintage):(?P<suite>[^:]+):(?P<test>.+)",
            r"^\d+\) (?P<test>[^\s(]+)\((?P<suite>(?:\w+\.)+[A-Z][\w$]*)\)$",
            r"^(?:FAILED: )?(?P<suite>(?:[a-z]\w*\.)+(?:[A-Z]\w*\.)*[A-Z]\w*)\.(?P<test>\w+) FAILED$",
        ),
        matches=(
            "JUnit Jupiter:CartTest:addsAnItem()",
            "1) addsAnItem(shop.CartTest)",
            "shop.CartTest.addsAnItem FAILED",
        ),
        ignores=("JUnit Jupiter finished",),
        category=Category.TEST,
        role=Role.TEST,
    ),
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
        ignores=("3 successes / 0 failures / 0 errors",),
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
        ignores=("── Skipped tests ──",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    # In order: tasty, AVA, Dart, Julia, Robot Framework, Zig, Behat and Cucumber.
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
        ),
        ignores=("reports an error:      OK",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "boost-test",
        patterns=(rf'^{FILE}\((?P<line>\d+)\): (?:fatal )?error: in "(?P<test>[^"]+)": (?P<message>.*)',),
        matches=('cart_test.cpp(9): error: in "cart/total": check n == 4 has failed',),
        ignores=('cart.cpp(9): error: expected a ";"',),
        category=Category.TEST,
        role=Role.TEST,
    ),
)
