"""Lines that look like errors and are none."""

from whyred.diagnosis.rule import FILE, Role, Rule

RULES = (
    # Not noise like the rest of a `set -x` trace: what follows it is the script's clean-up.
    Rule(
        "traced-exit",
        patterns=(r"^\++ exit [1-9]",),
        matches=("+ exit 1",),
        ignores=("+ exit 0",),
        role=Role.WRAPPER,
    ),
    Rule(
        "log-dump",
        patterns=(r"^\W*(?:Dumping|Printing|Gathering|Showing) (?:[\w-]+ ){0,3}logs\b",),
        matches=("Dumping the server logs", "=== Printing logs ===", "Gathering logs", "Showing pod logs"),
        ignores=("Dumping the database",),
        role=Role.DETAIL,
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
        ignores=("Finished with 3 errors",),
        role=Role.SUCCESS,
    ),
    Rule(
        "passed-section",
        patterns=(r"^##\[group\](?:✅|⚠)",),
        matches=("##[group]✅ > nx run cart:lint", "##[group]⚠️ Linted 3 files: 2 non blocking errors"),
        ignores=("##[group]❌ > nx run cart:lint",),
        role=Role.DETAIL,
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
        ignores=("ConnectionError: Max retries exceeded with url: /cart",),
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
        ignores=("FAILED to connect",),
        role=Role.NOISE,
    ),
    Rule(
        "stack-frame",
        patterns=(
            r"^at (?:[\w$.<>/\[\]-]+ ?\(|async |new |/|\S+:\d+)",
            r'^(?:File ".*", line \d+|Traceback \(most recent call last\)|from \S+:\d+:in |\.\.\. \d+ more)',
            r"^(?:Node\.js v\d|During handling of the above|The above exception was"
            r"|[Ss]tack (?:back)?trace(?:back)?:|\d+: +(?:0x|\w+::)|\S+\.(?:go|s):\d+ \+0x)",
        ),
        matches=(
            "at shop.Cart.fail(Cart.java:12)",
            "Traceback (most recent call last):",
            "/shop/cart.go:12 +0x1f",
            "During handling of the above exception, another exception occurred:",
        ),
        ignores=("at least one label is required, found none: error",),
        role=Role.NOISE,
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
        ignores=("12 errors were found in the cart",),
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
        ignores=("Compilation of the cart failed",),
        role=Role.NOISE,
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
        ),
        matches=(
            "npm warn deprecated error-kit@1.0.0",
            "3 vulnerabilities (2 low, 1 high)",
            "cart.cc:3:1: note: in error_code",
            "cart.py:3: DeprecationWarning: failing soon",
            "Exception ignored in: <function Cart.__del__>",
            "make: [Makefile:3: clean] Error 1 (ignored)",
        ),
        ignores=("npm error code E404",),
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
        ignores=("cart.c:3:1: error: a warning was expected",),
        role=Role.WARNING,
    ),
)
