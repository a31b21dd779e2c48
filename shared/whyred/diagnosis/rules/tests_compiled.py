"""Failed tests in Go, Rust, the JVM, .NET, C++ and Swift, and where a run of tests starts and ends."""

from whyred.category import Category
from whyred.diagnosis.rule import CROSS, PLACE, MessagePlace, Role, Rule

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
        ignores=("=== RUN   TestFailure",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="go test {suite} -run {test}",
    ),
    Rule(
        "go-package",
        patterns=(r"^FAIL\s+(?P<suite>[\w./-]+)\s+(?:[\d.]+s|\[\w+ failed\])$",),
        matches=("FAIL\texample.com/shop/cart\t0.012s",),
        ignores=("FAIL src/cart.test.js",),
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
        "surefire-class",
        patterns=(r"^Tests run: \d+.*<<< (?:FAILURE|ERROR)!(?: -+ in (?P<suite>\S+))?",),
        matches=("[ERROR] Tests run: 2, Failures: 1, Time elapsed: 0.1 s <<< FAILURE! -- in shop.CartTest",),
        ignores=("Tests run: 2, Failures: 0",),
        role=Role.DETAIL,
    ),
    Rule(
        "surefire-flakes",
        patterns=(r"^(?:Flakes|Flaked tests): *$",),
        matches=("[WARNING] Flakes:",),
        ignores=("Flakes are retried twice",),
        role=Role.DETAIL,
    ),
    Rule(
        "surefire-summary",
        patterns=(r"^(?:Tests in error|Failed tests|Errors):$",),
        matches=("Tests in error:",),
        ignores=("Errors: 3",),
        role=Role.DETAIL,
    ),
    Rule(
        "surefire",
        patterns=(
            r"^(?P<test>[^\s(]+)\((?P<suite>(?:\w+\.)*[A-Z][\w$]*)\) +Time elapsed.*<<< (?:FAILURE|ERROR)!",
            r"(?P<test>.+?) +(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)!",
        ),
        matches=(
            "addsAnItem(shop.CartTest)  Time elapsed: 0.01 sec  <<< FAILURE!",
            "[ERROR] shop.CartTest.addsAnItem -- Time elapsed: 0.01 s <<< ERROR!",
        ),
        ignores=("Tests run: 2, Failures: 0, Errors: 0, Time elapsed: 0.1 s",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="mvn test -Dtest={suite}#{title}",
    ),
    Rule(
        "gradle-test",
        patterns=(r"(?P<suite>.+?) > (?P<test>.+) FAILED(?: \(.*\))?$",),
        matches=("shop.CartTest > addsAnItem() FAILED",),
        ignores=("> Task :test FAILED",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="./gradlew test --tests {test}",
    ),
    Rule(
        "ant-suite",
        patterns=(r"^Testsuite: (?P<suite>\S+)",),
        matches=("[junit] Testsuite: shop.CartTest",),
        ignores=("Testcase: addsAnItem took 0.1 sec",),
        role=Role.DETAIL,
    ),
    Rule(
        "ant-test",
        patterns=(
            r"^Testcase: (?P<test>[^\s(]+)\((?P<suite>[\w.$]+)\):\s+(?:FAILED|Caused an ERROR)",
            r"^Caused an ERROR$",
            r"^FAILED$",
        ),
        matches=(
            "[junit] Testcase: addsAnItem(shop.CartTest):\tFAILED",
            "[junit] \tCaused an ERROR",
            "[junit] \tFAILED",
        ),
        ignores=("[junit] Testcase: reportsError took 0.1 sec",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "scala-test",
        patterns=(
            r"^- (?P<test>.+) \*\*\* FAILED \*\*\*",
            r"^Test (?P<test>[\w.$]+) failed: (?P<message>.*?)(?:, took .*)?$",
            r"^==> X (?P<test>.+?) +[\d.]+s (?P<message>.*)",
        ),
        matches=(
            "[info] - adds an item *** FAILED ***",
            "[error] Test shop.CartTest.total failed: expected 3, took 0.1 sec",
            "==> X shop.CartSuite.total  0.01s munit.ComparisonFailException: 3",
        ),
        ignores=("[info] - reports a failure",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "clojure-test",
        patterns=(rf"^(?:FAIL|ERROR) in \((?P<test>[^)]+)\) \({PLACE}\)",),
        matches=("FAIL in (adds-an-item) (cart_test.clj:7)",),
        ignores=("ERROR in ./src/cart.js",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "dotnet-test",
        patterns=(
            r"^(?:Failed|X|failed) +(?P<test>[\w.+]+(?:\(.*\))?) [\[(][<\d][\d. a-z]*[\])]$",
            r"^Failed   (?P<test>\S+)$",
            r"^\[-\] (?P<test>.+) [\d.]+m?s(?: \(.*\))?$",
        ),
        matches=(
            "Failed Shop.CartTests.AddsAnItem [12 ms]",
            "Failed   Shop.CartTests.AddsAnItem",
            "[-] Cart.adds an item 12ms (10ms|2ms)",
        ),
        ignores=("Failed to connect [12 ms]",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
        reproduce="dotnet test --filter {test}",
    ),
    Rule(
        "googletest",
        patterns=(r"^(?:\d+: )?\[  FAILED  \] (?P<test>[\w/]+\.[\w/]+)(?:$|,| \()",),
        matches=("[  FAILED  ] Cart.AddsAnItem (0 ms)",),
        ignores=("[  FAILED  ] 1 test, listed below:",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "ctest",
        patterns=(
            r"^\d+/\d+ Test +#\d+: (?P<test>.+?) \.*(?:\*\*\*|Subprocess aborted|Child aborted)(?:Failed"
            r"|Exception|Timeout|Not Run|\*)",
            r"^\d+ - (?P<test>.+) \((?:Failed|SEGFAULT|Timeout|Subprocess aborted|ILLEGAL|Not Run)\)",
        ),
        matches=("2/9 Test #2: cart .........***Failed    0.01 sec", "2 - cart (Failed)"),
        ignores=("2/9 Test #2: errors .........   Passed    0.01 sec",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="ctest --output-on-failure -R {test}",
    ),
    Rule(
        "xctest",
        patterns=(
            rf"^{PLACE}: error: (?P<test>-\[[^\]]+\]|\w+\.test\w+) : (?P<message>.*)",
            rf"^(?:{CROSS} )?(?P<test>test\w+), (?P<message>.*(?:fail|crash).*)",
            rf"^{CROSS} Test (?P<test>.+) recorded an issue at {PLACE}: (?P<message>.*)",
        ),
        matches=(
            "/shop/CartTests.swift:9: error: -[Shop.CartTests testTotal] : XCTAssertEqual failed",
            '✗ testTotal, XCTAssertEqual failed: ("3") is not equal to ("4")',
            "✘ Test total() recorded an issue at CartTests.swift:9:5: Expectation failed",
        ),
        ignores=("Test Case '-[Shop.CartTests testError]' passed (0.001 seconds).",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    # Bazel, Meson and Automake name only the program that failed.
    Rule(
        "test-target",
        patterns=(
            r"^(?P<test>@?//\S+) +(?:FAILED|TIMEOUT) in ",
            r"^\d+/\d+ (?P<test>\S.*?) +(?:FAIL|TIMEOUT|ERROR) +[\d.]+ ?s",
            r"^FAIL: (?P<test>[\w/-]+(?:\.(?:sh|test|py|pl))?)(?: \(exit: \d+\))?$",
        ),
        matches=(
            "//cart:cart_test     FAILED in 0.4s",
            "2/9 shop:cart     FAIL     0.02s   exit status 1",
            "FAIL: tests/cart",
        ),
        ignores=("//cart:error_test     PASSED in 0.4s",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "tests-start",
        patterns=(
            r"^=+ test session starts =+$",
            r"^(?:running \d+ tests?|T E S T S)$",
            r"^\[=+\] Running \d+ tests? from",
        ),
        matches=(
            "===== test session starts =====",
            "running 3 tests",
            "[==========] Running 3 tests from 1 test suite.",
        ),
        ignores=("running the tests takes a while",),
        role=Role.TESTS_START,
    ),
    Rule(
        "tests-end",
        patterns=(
            r"^=* ?(?:\d+ \w+(?: \w+)?, )*\d+ (?:failed|passed|errors?"
            r"|skipped)(?:, \d+ [\w -]+)* in [\d.]+ ?s",
            r"^(?:Ran \d+ tests? in |FAILED \((?:failures|errors|SKIP|skipped|unexpected))",
            r"^(?:Tests?:?|Test (?:Suites:|Files)) +\d+ (?:failed|passed)",
            r"^test result: (?:ok|FAILED)",
            r"^Tests run: \d+, Failures: \d+, Errors: \d+(?:, Skipped: \d+)?(?:, Flakes: \d+)?$",
            r"^\d+ (?:tests?|examples?|runs|specs?|doctests?)(?: completed)?, (?:\d+ \w+, )*\d+ fail",
            r"^(?:\d+% tests passed, \d+ tests? failed|\d+ FAILED TESTS?$|Failed! +- Failed:"
            r"|Tests: \d+, Assertions)",
            r"^(?:Result: FAIL$|Failed \d+/\d+ (?:subtests|test programs)|\d+ out of \d+ tests failed"
            r"|# fail +\d+$)",
            r"^(?:\d+ (?:tests )?(?:passing|pass$|passed, \d+ failed)|ℹ fail \d|# FAIL: +\d"
            r"|Passed! +- Failed:|OK \(\d+ tests?,)",
        ),
        matches=(
            "===== 1 failed, 30 passed in 2.10s =====",
            "FAILED (failures=1)",
            "Tests:       1 failed, 8 passed, 9 total",
            "test result: FAILED. 2 passed; 1 failed",
            "[ERROR] Tests run: 9, Failures: 1, Errors: 0, Skipped: 0",
            "9 examples, 1 failure",
            "89% tests passed, 1 tests failed out of 9",
            "Failed 1/2 subtests",
            "12 passing (3s)",
            "OK (3 tests, 4 assertions)",
        ),
        ignores=("3 files failed to upload",),
        role=Role.TESTS_END,
    ),
)
