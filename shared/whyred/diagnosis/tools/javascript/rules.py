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
        ignores=("Logging ends after the tests",),
        category=Category.TEST,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "jest-file",
        patterns=(r"^FAIL +(?:\S+ +)?(?P<file>\S+\.[cm]?[jt]sx?)(?: \(.*\))?$",),
        matches=("FAIL src/cart.test.js (5.1 s)",),
        ignores=("PASS src/error.test.js",),
        role=Role.DETAIL,
    ),
    Rule(
        "jest-notice",
        patterns=(r"^● +(?:Console|Validation Warning|Deprecation Warning|process\.exit called)",),
        matches=("● Console",),
        ignores=("● Cart › adds an item",),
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
        ignores=("RUN  v3.0.0 /cart",),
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
    Rule(
        "playwright-flaky",
        patterns=(r"^\d+ flaky$",),
        matches=("1 flaky",),
        ignores=("1 flaky test was skipped",),
        role=Role.DETAIL,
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
            r"^(?:code (?:ELIFECYCLE|\d+)$|errno -?\d+$|Exit status \d|Failed at the "
            r"|This is (?:probably not|most likely))",
            r"^(?:A complete log of this run|Test failed\. +See above|Lifecycle script .* failed"
            r"|command (?:failed$|sh -c))",
            r"^(?:[^\w\s]*ELIFECYCLE|[^\w\s]*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|info Visit https"
            r'|ERROR: ".*" exited with \d)',
            r"^(?:Failed: +\S+#|NX +Running target.* failed|Failed tasks:|Aborted due to warnings)",
            r'^(?:argv "|\S+-debug(?:-\d+)?\.log$|node +v\d|npm +v\d|(?:Linux|Darwin|System) \S+$'
            r"|\S+@\S+ [\w:-]+: `|path /|location /|workspace \S+$|cwd /)",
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
        ignores=("npm error code ERESOLVE",),
        role=Role.WRAPPER,
    ),
    Rule(
        "npm-install",
        patterns=(
            r"^(?:ERESOLVE (?:unable|could not)|notarget No matching version|404 +(?:Not Found"
            r"|'\S+' is not in)|`npm ci` can only install)",
            r"^(?:(?:notsup|engine) (?:Unsupported|Not compatible)|\S+ integrity checksum failed)",
        ),
        matches=(
            "npm error ERESOLVE unable to resolve dependency tree",
            "npm error engine Not compatible with your version of node/npm: cart@9",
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
        ignores=("➤ YN0000: Done with warnings",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "pnpm",
        patterns=(
            r"ERR_PNPM_(?:\w*LOCKFILE|NO_MATCHING|FETCH_40|PEER_DEP|UNSUPPORTED|BAD_PM|WORKSPACE_PKG"
            r"|IGNORED_BUILDS|\w*PATCH)",
        ),
        matches=('ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with "frozen-lockfile"',),
        ignores=("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  cart@1.0.0 test",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "eslint",
        patterns=(
            rf"^(?P<line>\d+):\d+ +(?:[Ee]rror:?|{CROSS}) +\S",
            r"^(?P<file>\S+): line (?P<line>\d+), col \d+, (?:Error - |[A-Z][a-z]+ [^-])",
            rf"^ERROR: (?:\(\S+\) )?{FILE}(?:\[|:)(?P<line>\d+)(?:, |:)\d+",
        ),
        matches=(
            "3:7  error  'total' is never used  no-unused-vars",
            "/shop/cart.js: line 3, col 7, Error - 'total' is never used. (no-unused-vars)",
            "ERROR: src/cart.ts:3:7 - Missing semicolon",
        ),
        ignores=("3:7  warning  Unexpected console statement  no-console",),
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
        ignores=("Checked 9 files in 3ms. No fixes applied.",),
        category=Category.LINT,
    ),
    Rule(
        "prettier",
        patterns=(r"^Code style issues (?:were )?found in",),
        matches=("[warn] Code style issues found in 2 files. Run Prettier with --write to fix.",),
        ignores=("All matched files use Prettier code style!",),
        category=Category.LINT,
        message=MessagePlace.ABOVE,
        reproduce="npx prettier --check {file}",
    ),
    Rule(
        "warnings-are-errors",
        patterns=(r"^(?:ESLint found too many warnings|Max warnings exceeded)",),
        matches=("ESLint found too many warnings (maximum: 0).",),
        ignores=("ESLint found no problems",),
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
        ignores=("Found 0 errors. Watching for file changes.",),
        category=Category.BUILD,
        reproduce="npx tsc --noEmit",
    ),
    Rule(
        "bundler-error",
        patterns=(
            r"^(?:Module (?:not found|build failed|parse failed)|(?:✘|X) \[ERROR\] "
            r"|\[vite[\w:-]*\]:? .*(?:failed|Could not)|\[!\] (?:\(plugin|\w*Error))",
        ),
        matches=("Module not found: Error: Can't resolve './cart' in '/shop/src'",),
        ignores=("Module cart was built",),
        category=Category.BUILD,
        traits={Trait.FILE_AFTER_BLANK},
    ),
    Rule(
        "bundler-header",
        patterns=(r"^(?:ERROR in \S|error during build:|Failed to compile\.$)",),
        matches=("ERROR in ./src/cart.js 3:0-24",),
        ignores=("Compiled successfully.",),
        category=Category.BUILD,
        weight=LIKELY,
        summary=True,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "eslint-crash",
        patterns=(r"^ESLint: \d+\.\d+\.\d+$",),
        matches=("ESLint: 9.1.0",),
        ignores=("ESLint: no problems",),
        category=Category.CONFIG,
        message=MessagePlace.BELOW,
    ),
)
