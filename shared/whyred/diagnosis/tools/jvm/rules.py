"""The JVM: Maven, Gradle, Ant, sbt and JUnit."""

from whyred.category import Category
from whyred.diagnosis.rule import (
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
        ignores=("shop.CartTest.addsAnItem SKIPPED", "JUnit Jupiter finished"),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "surefire-class",
        patterns=(r"^Tests run: \d+.*<<< (?:FAILURE|ERROR)!(?: -+ in (?P<suite>\S+))?",),
        matches=("[ERROR] Tests run: 2, Failures: 1, Time elapsed: 0.1 s <<< FAILURE! -- in shop.CartTest",),
        ignores=(
            "[INFO] Tests run: 2, Failures: 0, Time elapsed: 0.1 s -- in shop.CartTest",
            "Tests run: 2, Failures: 0",
        ),
        role=Role.DETAIL,
    ),
    Rule(
        "surefire-flakes",
        patterns=(r"^(?:Flakes|Flaked tests): *$",),
        matches=("[WARNING] Flakes:",),
        ignores=("[WARNING] Flakes: 2",),
        role=Role.DETAIL,
    ),
    Rule(
        "surefire-summary",
        patterns=(r"^(?:Tests in error|Failed tests|Errors):$",),
        matches=("Tests in error:",),
        ignores=("Tests in error: none", "Errors: 3"),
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
        ignores=(
            "addsAnItem(shop.CartTest)  Time elapsed: 0.01 sec",
            "Tests run: 2, Failures: 0, Errors: 0, Time elapsed: 0.1 s",
        ),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="mvn test -Dtest={suite}#{title}",
    ),
    Rule(
        "gradle-test",
        patterns=(r"(?P<suite>.+?) > (?P<test>.+) FAILED(?: \(.*\))?$",),
        matches=("shop.CartTest > addsAnItem() FAILED",),
        ignores=("shop.CartTest > addsAnItem() SKIPPED", "> Task :test FAILED"),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="./gradlew test --tests {test}",
    ),
    Rule(
        "ant-suite",
        patterns=(r"^Testsuite: (?P<suite>\S+)",),
        matches=("[junit] Testsuite: shop.CartTest",),
        ignores=("[junit] Running shop.CartTest",),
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
        ignores=(
            "[junit] Testcase: addsAnItem(shop.CartTest):\tSKIPPED",
            "[junit] Testcase: reportsError took 0.1 sec",
        ),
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
        ignores=("[info] - adds an item !!! IGNORED !!!", "[info] - reports a failure"),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "clojure-test",
        patterns=(rf"^(?:FAIL|ERROR) in \((?P<test>[^)]+)\) \({PLACE}\)",),
        matches=("FAIL in (adds-an-item) (cart_test.clj:7)",),
        ignores=("PASS in (adds-an-item) (cart_test.clj:7)", "ERROR in ./src/cart.js"),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "jvm-build",
        patterns=(
            r"^(?:BUILD FAIL(?:URE|ED)|FAILURE: Build (?:failed|completed)|COMPILATION ERROR|-> \[Help \d\]"
            r"|\[Help \d\])",
            r"^(?:To see the full stack trace|Re-run Maven|For more information about (?:the|this|an) error"
            r"|After correcting the)",
            r"^(?:> )?(?:Run with --|Get more help at|There (?:are|were) (?:test failures|failing tests)"
            r"|Compilation (?:failed|error)[;.] [Ss]ee)",
            r"\. (?:FAILURE|SKIPPED|SUCCESS)\b",
            r"^(?:Please refer to .* (?:test results|dump files)|\(.*\) Compilation failed)",
            r"^(?:\* Try:$|\* Exception is:$|> Compilation failed to complete)",
            r"^Total time: \d+ s",
            r"^\d+ actionable tasks?: ",
        ),
        matches=(
            "[INFO] BUILD FAILURE",
            "[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.",
            "> There were failing tests. See the report at: file:///shop/index.html",
            "[INFO] cart ........ FAILURE [  1.2 s]",
            "[error] (cart / Compile / compileIncremental) Compilation failed",
            "* Try:",
            "[error] Total time: 28 s, completed Jan 2, 2026",
            "3 actionable tasks: 3 executed",
        ),
        ignores=("[INFO] BUILD STARTED", "Failure to find shop:cart:jar:1.0"),
        role=Role.WRAPPER,
    ),
    Rule(
        "jvm-resolve",
        patterns=(
            r"(?:Could not resolve dependencies for|or one of its dependencies could not be resolved"
            r"|Non-resolvable (?:parent|import) POM)",
            r"^(?:Rule \d+: \S+ failed with message|> Could not (?:find|resolve) [\w.-]+:[\w.-]+"
            r"|Plugin \[id: .* was not found|\S*ResolveException: )",
        ),
        matches=(
            "[ERROR] Failed to execute goal on project shop: Could not resolve dependencies for project "
            "shop:shop:jar:1",
            "> Could not find shop:cart:9.1.",
        ),
        ignores=("> Could not find method cart().", "Resolving dependencies for project shop"),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "jvm-lint",
        patterns=(
            r"^(?P<file>\S+\.(?:java|kts?|groovy|scala|xml)):\[?(?P<line>\d+)(?:[:,]\d+)?[\]:] "
            r"(?:\([a-z]+\) [A-Z]\w+: |.*\. \[[A-Z]\w+\]$|.*\(standard:[\w-]+\)$)",
            r"^(?:\[ant:\w+\] \[(?:ERROR|WARN)\] |PMD Failure: |(?:High|Medium): .* \[[\w.$]+.*\] )",
            rf"^{PLACE}: Error: .*\[\w+(?: from \S+)?\]$",
        ),
        matches=(
            "[ERROR] src/Cart.java:[3,1] (imports) UnusedImports: Unused import - java.util.List.",
            "[INFO] PMD Failure: shop.Cart:3 Rule:UnusedPrivateField Priority:3",
            "/shop/Cart.kt:3: Error: Call requires API level 26 [NewApi]",
        ),
        ignores=("/shop/Cart.kt:3: Warning: Call requires API level 26 [NewApi]",),
        category=Category.LINT,
    ),
    Rule(
        "jvm-compiler",
        patterns=(
            r"^(?P<file>\S+\.(?:java|kt|groovy)): ?[\[(](?P<line>\d+), ?\d+[\])]:? \S",
            r"^e: (?:file://)?(?P<file>\S+\.kts?):(?: \()?(?P<line>\d+)",
            r"^(?P<file>\S+\.(?:scala|sbt)):(?P<line>\d+):(?:\d+:)? \S",
            r"^ERROR: (?:R8|D8): ",
            r": AAPT: error: ",
        ),
        matches=(
            "[ERROR] /shop/Cart.java:[3,9] cannot find symbol",
            "e: file:///shop/Cart.kt:3:9 Unresolved reference 'total'.",
            "[error] /shop/Cart.scala:3:9: not found: value total",
            "ERROR: R8: Missing class shop.Cart",
            "ERROR: /shop/res/cart.xml:3: AAPT: error: resource color/tax not found.",
        ),
        ignores=(
            "w: file:///shop/Cart.kt:3:9 Unused reference 'total'.",
            "w: file:///shop/Cart.kt:3:9 Variable 'error' is never used",
        ),
        category=Category.BUILD,
        traits={Trait.CHECKS_EVERY_FILE},
    ),
    Rule(
        "gradle",
        patterns=(
            r"^(?:Execution failed for task '|\* What went wrong:|A problem occurred (?:evaluating"
            r"|configuring)|> A failure occurred while executing )",
        ),
        matches=("Execution failed for task ':cart:checkFormat'.",),
        ignores=("Execution skipped for task ':cart:checkFormat'.",),
        weight=LIKELY,
        summary=True,
        message=MessagePlace.BELOW,
        precedence=Precedence.BUILD,
        traits={Trait.NAMES_TASK},
    ),
    Rule(
        "maven",
        patterns=(r"^Failed to execute goal ",),
        matches=(
            "[ERROR] Failed to execute goal org.example:cart-plugin:1.0:check (default) on project shop: 2 "
            "violations",
        ),
        ignores=("[INFO] Going to execute goal org.example:cart-plugin:1.0:check (default) on project shop",),
        weight=LIKELY,
        summary=True,
        precedence=Precedence.BUILD,
    ),
)
