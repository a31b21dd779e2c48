"""The JVM: Maven, Gradle, Ant, sbt and JUnit."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    FILE,
    LIKELY,
    PLACE,
    MessagePlace,
    Precedence,
    Role,
    Rule,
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
        ignores=("JUnit Jupiter finished",),
        category=Category.TEST,
        role=Role.TEST,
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
        ),
        matches=(
            "[INFO] BUILD FAILURE",
            "[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.",
            "> There were failing tests. See the report at: file:///shop/index.html",
            "[INFO] cart ........ FAILURE [  1.2 s]",
            "[error] (cart / Compile / compileIncremental) Compilation failed",
        ),
        ignores=("Failure to find shop:cart:jar:1.0",),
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
        ignores=("Resolving dependencies for project shop",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "jvm-lint",
        patterns=(
            rf"^{FILE}:\[?(?P<line>\d+)(?:[:,]\d+)?\]?:? (?:\([a-z]+\) [A-Z]\w+: |.*\. \[[A-Z]\w+\]$"
            r"|.*\(standard:[\w-]+\)$)",
            r"^(?:\[ant:\w+\] \[(?:ERROR|WARN)\] |PMD Failure: |(?:High|Medium): .* \[[\w.$]+.*\] )",
            rf"^{PLACE}: Error: .*\[\w+(?: from \S+)?\]$",
        ),
        matches=(
            "[ERROR] src/Cart.java:[3,1] (imports) UnusedImports: Unused import - java.util.List.",
            "[INFO] PMD Failure: shop.Cart:3 Rule:UnusedPrivateField Priority:3",
            "/shop/Cart.kt:3: Error: Call requires API level 26 [NewApi]",
        ),
        ignores=("[INFO] You have 0 Checkstyle violations.",),
        category=Category.LINT,
    ),
    Rule(
        "jvm-compiler",
        patterns=(
            r"^(?P<file>\S+\.(?:java|kt|groovy)): ?[\[(](?P<line>\d+), ?\d+[\])]:? \S",
            r"^e: (?:file://)?(?P<file>\S+\.kts?):(?: \()?(?P<line>\d+)",
            r"^(?P<file>\S+\.(?:scala|sbt)):(?P<line>\d+):(?:\d+:)? \S",
        ),
        matches=(
            "[ERROR] /shop/Cart.java:[3,9] cannot find symbol",
            "e: file:///shop/Cart.kt:3:9 Unresolved reference 'total'.",
            "[error] /shop/Cart.scala:3:9: not found: value total",
        ),
        ignores=("w: file:///shop/Cart.kt:3:9 Variable 'error' is never used",),
        category=Category.BUILD,
    ),
    Rule(
        "gradle",
        patterns=(
            r"^(?:Execution failed for task '|\* What went wrong:|A problem occurred (?:evaluating"
            r"|configuring)|> A failure occurred while executing )",
        ),
        matches=("Execution failed for task ':cart:checkFormat'.",),
        ignores=("> Task :cart:compileJava",),
        weight=LIKELY,
        summary=True,
        message=MessagePlace.BELOW,
        precedence=Precedence.BUILD,
    ),
    Rule(
        "maven",
        patterns=(r"^Failed to execute goal ",),
        matches=(
            "[ERROR] Failed to execute goal org.example:cart-plugin:1.0:check (default) on project shop: 2 "
            "violations",
        ),
        ignores=("[INFO] Executing goal check",),
        weight=LIKELY,
        summary=True,
        precedence=Precedence.BUILD,
    ),
)
