"""JavaScript and TypeScript: test runners, package managers, linters and bundlers."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    CROSS,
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
        "no-tests",
        patterns=(r"^No tests found, exiting with code 1",),
        matches=("No tests found, exiting with code 1",),
        ignores=("No tests found, exiting with code 0",),
        category=Category.CONFIG,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "outlived-tests",
        patterns=(r"^(?:● +Cannot log after tests are done|goleak: Errors on successful test run)",),
        matches=("●  Cannot log after tests are done.", "goleak: Errors on successful test run: found 2"),
        ignores=("Cannot log before tests are done.", "Logging ends after the tests"),
        category=Category.TEST,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "jest-file",
        patterns=(r"^FAIL +(?:\S+ +)?(?P<file>\S+\.[cm]?[jt]sx?)(?: \(.*\))?$",),
        matches=("FAIL src/cart.test.js (5.1 s)",),
        ignores=("PASS src/cart.test.js (5.1 s)", "PASS src/error.test.js"),
        role=Role.DETAIL,
    ),
    Rule(
        "jest-notice",
        patterns=(r"^● +(?:Console|Validation Warning|Deprecation Warning|process\.exit called)",),
        matches=("● Console",),
        ignores=("● Consent",),
        role=Role.NOISE,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "jest",
        patterns=(r"^● (?P<test>.+)",),
        matches=("● Cart › adds an item",),
        ignores=("✓ adds an item",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="npx jest {file} -t {title}",
    ),
    Rule(
        "vitest",
        patterns=(r"^FAIL +(?:\|?[\w@/:()-]+\|? +)*(?P<file>\S+\.[cm]?[jt]sx?)(?: > (?P<test>.+)| \[ .*)",),
        matches=("FAIL  src/cart.test.ts > Cart > adds an item",),
        ignores=("PASS  src/cart.test.ts > Cart > adds an item",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="npx vitest run {file} -t {title}",
    ),
    Rule(
        "playwright",
        patterns=(rf"^\d+\) (?:\[[^\]]+\] › )?{PLACE} › (?P<test>.*?)(?: (?:─)+)?$",),
        matches=("1) [chromium] › e2e/cart.spec.ts:8:5 › Cart › adds an item ────",),
        ignores=("[1/4] [chromium] › e2e/cart.spec.ts:8:5 › Cart › adds an item",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="npx playwright test {file}:{line}",
    ),
    # Its closing list repeats the names of the tests.
    Rule(
        "playwright-list",
        patterns=(rf"^(?:\[[^\]]+\] › )?{PLACE} › ",),
        matches=("[chromium] › e2e/cart.spec.ts:8:5 › adds an item",),
        ignores=("1) e2e/cart.spec.ts:8:5 › adds an item",),
        role=Role.NOISE,
    ),
    Rule(
        "playwright-flaky",
        patterns=(r"^\d+ flaky$",),
        matches=("1 flaky",),
        ignores=("1 flake", "1 flaky test was skipped"),
        role=Role.DETAIL,
    ),
    # It says "retrying", and is no retry.
    Rule(
        "cypress",
        patterns=(r"Timed out retrying after \d+ms: ",),
        matches=("AssertionError: Timed out retrying after 4000ms: Expected to find #tax",),
        ignores=("Warning: Timed out, retrying after 4000ms: Expected to find #tax",),
        category=Category.TEST,
        weight=LIKELY,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "karma",
        patterns=(
            r"^(?:\w*Chrome\w*|Firefox|PhantomJS|Safari|Electron)[\w .]* \([^)]*\) (?P<test>.+) FAILED$",
        ),
        matches=("Chrome Headless 120.0 (Linux x86_64) Cart adds an item FAILED",),
        ignores=("Chrome Headless 120.0 (Linux x86_64): Executed 2 of 9 (1 FAILED)",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "node-test",
        patterns=(r"^(?:✖|\(fail\)) (?P<test>.+) [(\[][\d.]+ms[)\]]$", rf"(?P<test>.+) => \./{PLACE}$"),
        matches=("✖ adds an item (1.52ms)", "adds an item => ./cart_test.ts:4:6"),
        ignores=("✔ reports an error (1.52ms)",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "npm",
        patterns=(
            r"^(?:code (?:E[A-Z\d]+|\d+)$|errno -?\w+$|syscall \w+$|Exit status \d|Failed at the "
            r"|This is (?:probably not|most likely))",
            r"^(?:A complete log of this run|Test failed\. +See above|Lifecycle script .* failed"
            r"|command (?:failed$|sh -c))",
            r"^(?:[^\w\s]*ELIFECYCLE|[^\w\s]*ERR_PNPM_RECURSIVE_(?:RUN|EXEC)_FIRST_FAIL\W* \S+@"
            r"|info Visit https"
            r'|ERROR: ".*" exited with \d)',
            r"^(?:Failed: +\S+#|NX +Running target.* failed|Failed tasks:|Aborted due to warnings)",
            r'^(?:argv "|\S+-debug(?:-\d+)?\.log$|node +v\d|npm +v\d|(?:Linux|Darwin|System) \S+$'
            r"|\S+@\S+ [\w:-]+: `|(?:path|location|cwd) (?:/|[CD]:\\)|workspace \S+$)",
            r"^(?:not with npm itself|Tell the author that|You can get (?:information on how|their info)"
            r"|npm (?:bugs|owner ls) |Or if that isn't)",
            r"^(?:There is likely additional logging|Please include the following file"
            r"|Make sure you have the latest version of node|If you do, this is)",
        ),
        matches=(
            "npm ERR! code ELIFECYCLE",
            "npm error A complete log of this run can be found in: debug.log",
            "ELIFECYCLE  Command failed.",
            "Failed:    cart#build",
            "npm ERR! cart@1.0.0 test: `jest`",
            "npm ERR! Tell the author that this fails on your system:",
            "npm ERR! There is likely additional logging output above.",
        ),
        ignores=("npm ERR! cart@1.0.0 is not published", "npm error ERESOLVE could not resolve"),
        role=Role.WRAPPER,
        traits={Trait.NAMES_TASK, Trait.ENDS_COMMAND},
    ),
    Rule(
        "npm-publish",
        patterns=(
            r"^(?:40[34] +(?:Not Found|Forbidden) - PUT |need auth "
            r"|This operation requires a one-time password)",
            r"You cannot publish over the previously",
        ),
        matches=(
            "npm error 404 Not Found - PUT https://example.com/cart",
            "npm error You cannot publish over the previously published versions: 1.0.0.",
        ),
        ignores=("npm error 404 Not Found - GET https://example.com/cart",),
        category=Category.CONFIG,
    ),
    Rule(
        "npm-install",
        patterns=(
            r"^(?:ERESOLVE (?:unable|could not)|notarget No matching version|404 +Not Found - GET"
            r"|`npm ci` can only install)",
            r"^(?:(?:notsup|engine) (?:Unsupported|Not compatible)|\S+ integrity checksum failed)",
            r"^(?:The `npm ci` command can only install|Invalid Version: )",
        ),
        matches=(
            "npm error ERESOLVE unable to resolve dependency tree",
            "npm error engine Not compatible with your version of node/npm: cart@9",
            "npm error The `npm ci` command can only install with an existing package-lock.json",
        ),
        ignores=("npm warn ERESOLVE overriding peer dependency",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "yarn",
        patterns=(
            r"^error (?:Couldn't find (?:package|any versions)|Your lockfile needs to be updated"
            r'|\S+ The engine "\w+" is incompatible)',
            r"YN00(?:28: (?:│ )?The lockfile would have been|82: |35: |18: |09: )"
            r"|lockfile had changes, but lockfile is frozen",
        ),
        matches=(
            "error Your lockfile needs to be updated, but yarn was run with `--frozen-lockfile`.",
            "➤ YN0028: The lockfile would have been modified by this install, which is explicitly forbidden.",
        ),
        ignores=(
            "➤ YN0000: The lockfile has been modified by this install, which is allowed.",
            "➤ YN0000: Done with warnings",
        ),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "pnpm",
        patterns=(
            r"ERR_PNPM_(?:\w*LOCKFILE|NO_MATCHING|FETCH_40|PEER_DEP|UNSUPPORTED|BAD_PM|WORKSPACE_PKG"
            r"|IGNORED_BUILDS|\w*PATCH)",
        ),
        matches=('ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with "frozen-lockfile"',),
        ignores=(
            'ERR_PNPM_NO_SCRIPT  Cannot run with "frozen-lockfile"',
            "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  cart@1.0.0 test",
        ),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "eslint",
        patterns=(
            rf"^(?P<line>\d+):\d+ +(?:[Ee]rror:?|{CROSS}) +\S",
            r"^(?P<file>\S+): line (?P<line>\d+), col \d+, (?:Error - |[A-Z][a-z]+ [^-])",
            r"^ERROR: (?:\(\S+\) )?(?P<file>\S+\.[cm]?[jt]sx?)(?:\[|:)(?P<line>\d+)(?:, |:)\d+",
        ),
        matches=(
            "3:7  error  'total' is never used  no-unused-vars",
            "/shop/cart.js: line 3, col 7, Error - 'total' is never used. (no-unused-vars)",
            "ERROR: src/cart.ts:3:7 - Missing semicolon",
        ),
        ignores=(
            "3:7  warning  'total' is never used  no-unused-vars",
            "3:7  warning  Unexpected console statement  no-console",
        ),
        category=Category.LINT,
        reproduce="npx eslint {file}",
        traits={Trait.FILE_IN_HEADING},
    ),
    Rule(
        "biome",
        patterns=(
            rf"^{FILE}(?::(?P<line>\d+):\d+)? (?:lint/\S+|format|organizeImports|assist/\S+"
            r"|parse) +(?:FIXABLE +)?━",
            r"^(?:×|x) [\w-]+\([\w/-]+\): ",
        ),
        matches=(
            "src/cart.ts:3:7 lint/style/useConst  FIXABLE  ━━━━",
            "× eslint(no-unused-vars): Variable 'total' is never used.",
        ),
        ignores=("⚠ eslint(no-unused-vars): Variable 'total' is never used.",),
        category=Category.LINT,
        traits={Trait.SEVERITY_BELOW},
    ),
    Rule(
        "prettier",
        patterns=(r"^Code style issues (?:were )?found in",),
        matches=("[warn] Code style issues found in 2 files. Run Prettier with --write to fix.",),
        ignores=("No code style issues found in 2 files. Run Prettier with --write to fix.",),
        category=Category.LINT,
        message=MessagePlace.ABOVE,
        reproduce="npx prettier --check {file}",
    ),
    Rule(
        "warnings-are-errors",
        patterns=(r"^(?:ESLint found too many warnings|Max warnings exceeded)",),
        matches=("ESLint found too many warnings (maximum: 0).",),
        ignores=("ESLint found no warnings (maximum: 0).", "ESLint found no problems"),
        category=Category.LINT,
        weight=LIKELY,
        message=MessagePlace.WARNING,
        traits={Trait.FILE_IN_HEADING},
    ),
    Rule(
        "tsc",
        patterns=(
            rf"^(?:\S+ )?{FILE}(?:\(|:)(?P<line>\d+)[,:]\d+\)?(?::| -) error TS\d+",
            r"^(?:error |\[tsl\] ERROR in .*)?TS\d{4,5}(?: \[ERROR\])?: |^Type error: ",
        ),
        matches=(
            "src/cart.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
            "error TS5023: Unknown compiler option 'carts'.",
        ),
        ignores=(
            "src/cart.ts(3,7): warning TS6133: Type 'string' is not used by type 'number'.",
            "Found 0 errors. Watching for file changes.",
        ),
        category=Category.BUILD,
        reproduce="npx tsc --noEmit",
        traits={Trait.CHECKS_EVERY_FILE, Trait.TYPE_CHECK},
    ),
    Rule(
        "bundler-error",
        patterns=(
            r"^(?:Module (?:not found|build failed|parse failed)|(?:✘|X) \[ERROR\] "
            r"|\[vite[\w:-]*\]:? .*(?:failed to|Could not)|\[!\] (?:\(plugin|\w*Error: ))",
            r"^\[[A-Z_]{8,}\] Error: |^(?:RollupError|SassError|CssSyntaxError): \S"
            r"|^Error occurred prerendering page ",
        ),
        matches=(
            "Module not found: Error: Can't resolve './cart' in '/shop/src'",
            "[UNRESOLVED_IMPORT] Error: Could not resolve './cart' in src/Shop.jsx",
            'Error occurred prerendering page "/cart".',
        ),
        ignores=("Module found: resolved './cart' in '/shop/src'",),
        category=Category.BUILD,
        traits={Trait.SEVERITY_ABOVE, Trait.FILE_AFTER_BLANK},
    ),
    Rule(
        "bundler-header",
        patterns=(
            r"^(?:ERROR in \S|error during build:|Failed to compile\.$)",
            r"^(?:> Build error occurred$|(?:Error: )?\w* ?[Bb]uild failed with \d+ errors?:$)",
        ),
        matches=(
            "ERROR in ./src/cart.js 3:0-24",
            "> Build error occurred",
            "Build failed with 1 error:",
        ),
        ignores=("WARNING in ./src/cart.js 3:0-24",),
        category=Category.BUILD,
        weight=LIKELY,
        summary=True,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "eslint-crash",
        patterns=(r"^ESLint: \d+\.\d+\.\d+$",),
        matches=("ESLint: 9.1.0",),
        ignores=("ESLint: 9 files", "ESLint: no problems"),
        category=Category.CONFIG,
        message=MessagePlace.BELOW,
    ),
)
