"""Lines that many tools print alike: test totals, progress, warnings, exceptions and crashes."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    CROSS,
    FILE,
    LIKELY,
    PLACE,
    Precedence,
    Role,
    Rule,
    Trait,
)

RULES = (
    Rule(
        "numbered-failures",
        patterns=(r"^(?:\d+ failing(?: \([\d. hms]+\))?|Failures:)$",),
        matches=("2 failing", "1 failing (15.1s)"),
        ignores=("12 passing (3s)",),
        role=Role.DETAIL,
    ),
    # Mocha, Jasmine, RSpec and others. It counts only after `numbered-failures`.
    Rule(
        "numbered-test",
        patterns=(r"^\d+\) (?P<test>\S.*)",),
        matches=("1) Cart adds an item:",),
        ignores=("1. Cart adds an item:",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "tap-todo",
        patterns=(r"^not ok .*# (?:TODO|SKIP)",),
        matches=("not ok 3 - rounds # TODO later",),
        ignores=("not ok 3 - rounds",),
        role=Role.NOISE,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "tap",
        patterns=(
            r"^not ok(?: \d+)?(?: -)? (?P<test>.+?)(?: # .*| in \d+ms)?$",
            r"^# +Failed test '(?P<test>.*)'",
        ),
        matches=("not ok 3 - adds an item", "#   Failed test 'adds an item'"),
        ignores=("ok 3 - adds an item", "ok 3 - reports an error"),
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
            r"^=* ?(?:\d+ \w+(?: \w+)?, )*\d+ (?:failed|passed|errors?|skipped)"
            r"(?: in |, \d+ [\w ,-]+ in )[\d.]+ ?s",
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
            r"^Executed \d+ tests?, with \d+ failures? ",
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
            "Executed 9 tests, with 1 failure (0 unexpected) in 0.1 seconds",
        ),
        ignores=("12 pending (3s)", "3 files failed to upload"),
        role=Role.TESTS_END,
    ),
    Rule(
        "ended-well",
        patterns=(
            r"^(?:added \d+ packages|Successfully (?:installed|built) |Installed \d+ packages|Bundle complete"
            r"|Processing triggers for|No (?:\w+ ){1,2}(?:need to be restarted|are running outdated))",
            r"^(?:BUILD SUCCESS|Build succeeded|Finished `\w+` profile|(?:➤ YN0000: (?:· )?)?Done in \d)",
        ),
        matches=(
            "added 12 packages in 3s",
            "Successfully installed cart-1.0",
            "Installed 12 packages in 3ms",
            "Bundle complete! 3 Gemfile dependencies",
            "Processing triggers for libc-bin (2.39) ...",
            "No services need to be restarted.",
            "No VM guests are running outdated hypervisor binaries.",
            "[INFO] BUILD SUCCESS",
            "Build succeeded.",
            "Finished `dev` profile [unoptimized] target(s) in 3s",
            "Done in 3.1s.",
        ),
        ignores=("[INFO] BUILD SKIPPED", "Finished with 3 errors"),
        role=Role.SUCCESS,
    ),
    Rule(
        "passed-section",
        patterns=(r"^##\[group\](?:✅|⚠)",),
        matches=("##[group]✅ > nx run cart:lint", "##[group]⚠️ Linted 3 files: 2 non blocking errors"),
        ignores=("##[group]❌ > nx run cart:lint",),
        role=Role.DETAIL,
        precedence=Precedence.NOISE,
        traits={Trait.PASSED_SECTION},
    ),
    Rule(
        "retry",
        patterns=(
            r"(?i)(?:retrying|will (?:be )?retr(?:y|ied)|trying again|rerunning|re-running"
            r"|retry(?:ing)? in \d)",
            r"(?i)(?:seconds before trying again|tries remaining|retries left|falling back to)",
            r"^Attempt \d+ failed\. Reason",
            r"RERUN\b|run-last-failure: rerun|\(re-run \d+\)",
        ),
        matches=(
            "WARNING: connection reset, retrying in 5 s",
            "warning: spurious network error (2 tries remaining)",
            "##[warning]Attempt 1 failed. Reason: Child_process exited with error code 1",
            "tests/test_cart.py::test_total RERUN",
        ),
        ignores=(
            "tests/test_cart.py::test_rerun XPASS",
            "ConnectionError: Max retries exceeded with url: /cart",
        ),
        role=Role.RETRY,
    ),
    Rule(
        "passed",
        patterns=(
            r"^(?:✓|✔|√|✅|PASS(?:ED)?\b|OK\b|ok\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT|NAME)"
            r"|SKIP(?:PED)?\b|XFAIL|XPASS|○|↓)",
            r"^(?:Passed |Skipped |\[ +(?:OK|RUN|PASSED|SKIPPED) +\]|\[\+\] |Test (?:Case"
            r"|Suite) '.*' (?:passed|started))",
            r"(?: (?:PASSED|SKIPPED|XFAIL|XPASS|STARTED)\b|[ .]OK(?: \([\d.]+ ?m?s\))?$| \.\.\. ?(?:ok"
            r"|skipped|ignored|expected failure)\b|\.\.(?: +)?(?:Passed|Skipped))",
            r"^(?:Tests run: \d+, Failures: 0, Errors: 0|\[(?:ok|PASS(?:ED)?|SKIP)\]|\(pass\) )",
        ),
        matches=(
            "✓ throws an error when the connection is refused",
            "[       OK ] Cart.ReportsError (0 ms)",
            "test_save[OSError: No space left on device] PASSED",
            "Tests run: 3, Failures: 0, Errors: 0, Time elapsed: 1 s",
            "[ok]: an empty cart is an error",
        ),
        ignores=("[  FAILED  ] Cart.ReportsError (0 ms)", "FAILED to connect"),
        role=Role.NOISE,
        traits={Trait.GOOD_NEWS},
    ),
    # The line above it is read too, since a rule that is `located` is not sought by its own words.
    Rule(
        "arrow",
        patterns=(r"^(?:--> |╭─\[|╭▸ |┌─ |,-\[)\S",),
        matches=(
            "--> src/cart.py:3:8",
            "╭─[src/cart.ts:3:8]",
        ),
        ignores=("-> src/cart.py:3:8",),
        role=Role.DETAIL,
        traits={Trait.POINTS_AT_PLACE},
    ),
    Rule(
        "stack-frame",
        patterns=(
            r"^at (?:[\w$.<>/\[\]-]+ ?\(|async |new |/|\S+:\d+)",
            r'^(?:File ".*", line \d+|Traceback \(most recent call last\)|from \S+:\d+:in |\.\.\. \d+ more)',
            r"^(?:Node\.js v[\d.]+$|During handling of the above|The above exception was"
            r"|[Ss]tack (?:back)?trace(?:back)?:|\d+: +(?:0x|\w+::)|\S+\.(?:go|s):\d+ \+0x)",
            r"^(?:#\d+ +0x[\da-f]+ in |goroutine \d+ \[|at (?:Object|Module|Function|process)\.)",
        ),
        matches=(
            "at shop.Cart.fail(Cart.java:12)",
            "Traceback (most recent call last):",
            "/shop/cart.go:12 +0x1f",
            "During handling of the above exception, another exception occurred:",
            "goroutine 7 [running]:",
        ),
        ignores=("/shop/cart.go:12: 0x1f is no total", "at least one label is required, found none: error"),
        role=Role.NOISE,
        traits={Trait.STACK_FRAME},
    ),
    # Also what Go's tests log: the reader of a failed test finds its lines by itself.
    Rule(
        "quoted-source",
        patterns=(
            r"^(?:> *)?\d+ +(?:\||│)(?:$| ?[^ E]|  )",
            r"^(?:\|[ |_/-]*\^|\w+_test\.go:\d+: )",
            r"^(?:raise |throw |except\b|assert |self\.assert|return |if \(|if \[|echo |def |import "
            r"|\} catch|console\.)",
            r"^(?:\++ (?:[^A-Z]|\w+=)|\$ |\[command\]|##\[(?:group|command|debug|start-action|end-action))",
        ),
        matches=(
            '12 |     throw new Error("empty");',
            "|     ^^^^^ not found in this scope",
            "cart_test.go:9: dial tcp: connection refused",
            'raise ValueError("the cart is empty")',
            "+ echo 'ERROR: no cart'",
        ),
        ignores=("+ ERROR: no cart", "12 errors were found in the cart"),
        role=Role.NOISE,
    ),
    Rule(
        "progress",
        patterns=(
            r"^(?:Download(?:ing|ed)|Compiling|Collecting|Installing|Unpacking|Setting up|Selecting"
            r"|Preparing to)\b",
            r"^(?:Requirement already|Using cached|Fetching|Get:\d|[Cc]opying|[Cc]reating|adding|inflating"
            r"|go: downloading)",
            r"^(?:\[ *\d+(?:%|/\d+)\] (?:Building|Linking|Compiling|Built)|checking |-- (?:Performing"
            r"|Looking|Check|Install))",
            r"^(?:\S*/)?(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+|libtool:|ccache|sccache)(?:-\d+)? .*-[cWo]",
        ),
        matches=(
            "Compiling thiserror v2.0.1",
            "copying shop/errors.py -> build/lib/shop",
            "-- Performing Test HAVE_CART - Failed",
            "/usr/bin/c++ -Werror -c cart.cc",
        ),
        ignores=("Compilation of thiserror v2.0.1 failed", "Compilation of the cart failed"),
        role=Role.NOISE,
        traits={Trait.GOOD_NEWS},
    ),
    Rule(
        "harmless",
        patterns=(
            r"^(?:npm (?:WARN|warn|notice)|Node(?:\.js)? \d+ (?:actions are|is being) deprecated|debconf:"
            r"|dpkg-preconfigure:|Prepare all required actions|hint:|note:|(?:= )?help:"
            r"|= note: (?:`|for more|required)|DEPRECATION:)",
            r"^(?:found )?\d+ (?:\w+ severity )?vulnerabilit(?:y|ies)(?: \(|$)",  # after `npm install`
            r"^\S+:\d+(?::\d+)?: (?:note: .*[^\]]$|in \S+$|\w+(?:Error|Exception)$)",
            r"^(?:\S+:\d+: )?\w*(?:Deprecation|Future|User|Runtime|Resource|Syntax|Experimental)Warning:",
            r"^(?:ERROR: pip's dependency resolver does not currently|Exception ignored (?:in|on)"
            r"|Error(?: response from daemon)?: No such (?:object|container))",
            r"(?:\(ignored\)$|\(non-fatal\)|continuing anyway|Failed to (?:save|restore)(?: cache)?: )",
            r"(?:write error: Broken pipe$|^Cleaning up (?:orphan|project directory))",
        ),
        matches=(
            "npm warn deprecated error-kit@1.0.0",
            "3 vulnerabilities (2 low, 1 high)",
            "cart.cc:3:1: note: in error_code",
            "cart.py:3: DeprecationWarning: failing soon",
            "Exception ignored in: <function Cart.__del__>",
            "make: [Makefile:3: clean] Error 1 (ignored)",
            "ldd: line 41: printf: write error: Broken pipe",
        ),
        ignores=("make: *** [Makefile:3: clean] Error 1", "npm error code E404"),
        role=Role.NOISE,
    ),
    Rule(
        "warning",
        patterns=(
            rf"^{FILE}:(?:docstring of \S+?:)?(?P<line>\d+)(?::\d+)?:? +\[?(?:warning|WARNING|Warning)\b",
            r"^(?P<line>\d+):\d+(?:-\d+:\d+)? +(?:[Ww]arning:?|⚠) ",
            r"^(?:\S+: )?(?:warning|WARNING|Warning|WARN|[wW])(?:\[[\w-]+\])?(?::| +-) ",
            r"^WARNING:[\w.]+:\S",
        ),
        matches=(
            "cart.c:3:1: warning: unused variable 'total'",
            "3:1  warning  Unexpected console statement  no-console",
            "WARNING: cannot find the page 'cart'",
            "WARNING:root:cart.py has no owner",
        ),
        ignores=("cart.c:3:1: error: unused variable 'total'", "cart.c:3:1: error: a warning was expected"),
        role=Role.WARNING,
        traits={Trait.FILE_BELOW},
    ),
    Rule(
        "tally",
        patterns=(
            rf"^(?:Found |{CROSS} )?\d+ (?:errors?|problems?|issues?|warnings? and \d+ errors?)(?: generated"
            r"| found)?(?:\.?$|:$| \(| in |\. )",
            r"^(?:\d+ (?:failed|passed)$|\d+ (?:Error|Warning)\(s\)|\d+ files? inspected, "
            r"|\d+ files? would be (?:left|reformatted)|Oh no!\W*$)",
            r"^(?:=+ (?:FAILURES|ERRORS|short test summary info) =+|!!+ .* !!+|[Ff]ailures:|Failed examples:"
            r"|FAILED TESTS|The following tests FAILED:)$",
        ),
        matches=(
            "Found 2 errors in 1 file (checked 9 source files)",
            "9 files inspected, 2 offenses detected",
            "===== FAILURES =====",
        ),
        ignores=("===== WARNINGS =====", "2 errors were left unhandled by the cart"),
        role=Role.WRAPPER,
    ),
    # A script's own last word, such as "ERROR: Test failed".
    Rule(
        "bare-verdict",
        patterns=(
            r"^(?i)\W*(?:\w*(?:error|exception|fatal)\W+)?(?:(?:the|some|one or more|\d+) )?(?:(?:unit"
            r"|integration|functional|e2e|smoke|all|run|release|docker|docs?|\w+ing) )?(?:tests?|builds?"
            r"|checks?|lint(?:ing|er)?|steps?|job|scripts?|commands?|tasks?|run|ci|compilation"
            r"|install(?:ation)?|deploy(?:ment)?|setup|suite|stage|pipeline|operation|release) (?:has "
            r"|have )?failed(?: after \w+| with errors?(?:: \d+)?|[.,] (?:see|please|check|exiting"
            r"|aborting).*)?\W*$",
            r"^(?i)\W*(?:\w*error:? +(?:[\w./-]+ ){1,3}failed!|fail(?:ed"
            r"|ure)?|errors?|aborting|exiting|something went wrong)\W*$",
        ),
        matches=("ERROR: Test failed", "Error: shop/cart failed!"),
        ignores=("ERROR: Test 3 failed on tax", "ERROR: the checksum test failed for cart.zip"),
        role=Role.WRAPPER,
        traits={Trait.NOT_SOUGHT},
    ),
    Rule(
        "missing-module",
        patterns=(
            r"^(?:ModuleNotFoundError|ImportError): No module named"
            r"|^\S*python[\d.]*(?:\.exe)?: No module named",
            r"^(?:Error(?: \[ERR_MODULE_NOT_FOUND\])?: Cannot find (?:module|package) "
            r"|Can't locate \S+ in @INC)",
            r"(?:cannot load such file -- |error while loading shared libraries"
            r"|cannot open shared object file)",
        ),
        matches=(
            "ModuleNotFoundError: No module named 'cart'",
            "Error: Cannot find module 'cart'",
            "./shop: error while loading shared libraries: libcart.so.1",
        ),
        ignores=("Loaded the module named 'cart'",),
        category=Category.DEPENDENCY,
        weight=LIKELY,
        traits={Trait.CANNOT_START, Trait.EXCEPTION},
    ),
    Rule(
        "interpreter-crash",
        patterns=(r"Fatal Python error: |Windows fatal exception: |The forked VM terminated without",),
        matches=("Fatal Python error: Segmentation fault",),
        ignores=("No fatal Python error, no segmentation fault",),
        category=Category.TEST,
        weight=LIKELY,
    ),
    Rule(
        "crash",
        patterns=(
            r"(?:Segmentation fault|\(core dumped\)|SIG(?:SEGV|ABRT|BUS|ILL|FPE)\b|Abort trap: 6|Bus error"
            r"|double free or corruption)",
        ),
        matches=("./test.sh: line 3:  2210 Segmentation fault      (core dumped) ./cart",),
        ignores=("./test.sh: line 3:  2210 Terminated      ./cart",),
        weight=LIKELY,
        generic=True,
    ),
    Rule(
        "assertion",
        patterns=(
            r"^(?:thread '.*' panicked at '|Assertion failed|terminate called after throwing)",
            r": Assertion `|\] Check failed: ",
            r"^(?:[\w.]+\.)?Assertion(?:Failed)?Error\b",
            rf"^{PLACE}: (?:Failure|FAILED:|ERROR: (?:CHECK|REQUIRE))",
        ),
        matches=(
            "Assertion failed: n > 0, file cart.c, line 3",
            "cart: cart.c:3: total: Assertion `n > 0' failed.",
            "AssertionError: 3 != 4",
            "cart_test.cc:9: Failure",
        ),
        ignores=("AssertionErrors: 3", "Assertions are enabled"),
        category=Category.TEST,
        weight=LIKELY,
        traits={Trait.EXCEPTION},
    ),
    Rule(
        "exception",
        patterns=(
            r"^(?:Error in \S.* : |(?:\S*/)?lua(?:jit|5\.\d)?: \S+:\d+: )",
            r"\S at \S+ line \d+(?:, <\w+> line \d+)?\.$",
            r'^(?:Uncaught |Unhandled exception\. |Exception in thread "[^"]*" |Caused by: |\[cause\]: '
            r"|> )?(?:[\w$]+(?:\.|::))*[A-Z][\w$]*(?:Error|Exception)(?:(?: \[\w+\])?: +\S|$)",
            r"^(?:Exception|\[cause\]: Error|(?:Exception in thread \S+ )?java\.lang\.Error): \S",
            r"^(?:[a-z_]\w*\.)+(?:errors|exc|exceptions)\.[A-Z]\w*: \S",
            r"^(?:\S+:\d+:in [`'].*': .* \([A-Z][\w:]+\)$|(?:PHP )?Fatal error: |\*\* \([\w.]+\) )",
        ),
        matches=(
            "Error in total(cart) : object 'tax' not found",
            "Cannot open the cart at lib/Cart.pm line 3.",
            "ValueError: the cart is empty",
            "[cause]: Error: the cart is empty",
            "shop.errors.CartEmpty: add an item first",
            "cart.rb:3:in `total': undefined method `sum' for nil (NoMethodError)",
        ),
        ignores=("ValueError(the cart is empty)", "class CartError(Exception):"),
        weight=LIKELY,
        traits={Trait.EXCEPTION},
    ),
    # Most linters and compilers that have no rule of their own print this shape.
    Rule(
        "finding",
        patterns=(rf"^(?:{FILE}:|Line )(?P<line>\d+):\d+:? +\S",),
        matches=("/shop/cart.js:3:9: Extra semicolon.", "Line 3:9:  'tax' is never used  no-unused-vars"),
        ignores=("/shop/cart.js:3 Extra semicolon.", "cart.js:3:9"),
        weight=LIKELY,
        cascades=True,
        traits={Trait.FINDING, Trait.FILE_IN_HEADING},
    ),
)
