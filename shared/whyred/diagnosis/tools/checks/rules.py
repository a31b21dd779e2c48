"""Checks for any language: audits, links, spelling, formatting, coverage and generated files."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    FILE,
    LAST_RESORT,
    LIKELY,
    PLACE,
    WEAK,
    MessagePlace,
    Precedence,
    Role,
    Rule,
    Trait,
)

RULES = (
    Rule(
        "lint-header",
        patterns=(
            r"^Line +(?P<file>\S+\.php)",
            rf"^Error (?:-|┈)+ {PLACE}",
            r"^>>> (?:Lint for (?P<file>\S+)|General linter failure):$",
            r"^Un(?:used|listed) (?:files|export\w*|(?:dev)?[dD]ependencies)(?: types)?(?: \(\d|$)",
            r"^(?:Issues :-\(|Files with unapproved licenses:|Broken contracts"
            r"|cargo-machete found the following unused.*)$",
        ),
        matches=(
            "Line   src/Cart.php",
            "Error ------------ src/cart.js:3:9",
            ">>> Lint for src/cart.py:",
            "Unused exports (3)",
            "Files with unapproved licenses:",
        ),
        ignores=("Unused exports are allowed",),
        category=Category.LINT,
        message=MessagePlace.BELOW,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "security-audit",
        patterns=(
            r"^(?:>> Issue: \[B\d+|Vulnerability #\d+: |Found \d+ known vulnerabilit"
            r"|error: \d+ vulnerabilit\w+ found)",
            r"^error\[(?:vulnerability|unmaintained|unsound|yanked|rejected|banned|duplicate|unlicensed)\]: ",
            r"^(?:❯)*❱ \S+$",  # Semgrep
            rf"^\[{PLACE}(?:-\d+)?\] - G\d+ \(CWE-",
        ),
        matches=(
            ">> Issue: [B602:subprocess_popen_with_shell_equals_true] subprocess call with shell=True",
            "❯❯❱ python.lang.no-eval",
            "error[vulnerability]: Buffer overflow in cart",
            "[/shop/cart.go:9] - G115 (CWE-190): integer overflow conversion int -> uint32",
        ),
        ignores=("warning[vulnerability]: Buffer overflow in cart",),
        category=Category.LINT,
        precedence=Precedence.TEST_REPORT,
        traits={Trait.AUDIT, Trait.FILE_BELOW},
    ),
    Rule(
        "audit-summary",
        patterns=(
            r"^Total: [1-9]\d* \(.*(?:HIGH|CRITICAL): |^Total [1-9]\d* packages? affected by",
            r"^(?:Vulnerabilities found!|Dependency review detected|(?:\S+ WRN )?leaks found: \d"
            r"|(?:🛑 )?Leaks detected)",
        ),
        matches=("Total: 2 (HIGH: 2, CRITICAL: 0)", "Dependency review detected vulnerable packages."),
        ignores=("Total: 0 (HIGH: 0, CRITICAL: 0)",),
        category=Category.LINT,
        weight=LIKELY,
        precedence=Precedence.TEST_REPORT,
        traits={Trait.AUDIT},
    ),
    Rule(
        "advisory",
        patterns=(r"^(?:Severity: (?:critical|high|moderate|low)|Confidence: (?:High|Medium|Weak))$",),
        matches=("Severity: high", "Confidence: Medium"),
        ignores=("Severity: Low   Confidence: High",),
        category=Category.LINT,
        weight=LIKELY,
        cascades=True,
        message=MessagePlace.BELOW,
        precedence=Precedence.TEST_REPORT,
        traits={Trait.AUDIT, Trait.FILE_BELOW},
    ),
    Rule(
        "advisory-table",
        patterns=(r"^│ (?:critical|high|moderate) +│ ",),
        matches=("│ high     │ cart lets a prototype be polluted │",),
        ignores=("│ low      │ cart lets a prototype be polluted │",),
        category=Category.LINT,
        weight=LIKELY,
        cascades=True,
        precedence=Precedence.TEST_REPORT,
        traits={Trait.AUDIT},
    ),
    Rule(
        "broken-link",
        patterns=(
            r"^(?:\[✖\] \S|(?:\* |✗ )?\[(?:[45]\d\d|ERR|ERROR|TIMEOUT)\] [\[<]?(?:https?|file):"
            r"|\(.*line +\d+\) broken )",
            r"^(?:\* +)?(?:External link \S+ failed|internally linking to \S+ which does not"
            r"|linking to internal hash)",
        ),
        matches=(
            "[✖] https://example.com/cart → Status: 404",
            "*  External link https://example.com/cart failed: 404 No error",
        ),
        ignores=("[✓] https://example.com/errors",),
        category=Category.LINT,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "policy",
        patterns=(
            r"(?i)(?:missing|no|without|incorrect|invalid|not have|n't have|lacks?) (?:\w+ ){0,2}"
            r"(?:signed-off-by|sign-?off|changelog|changeset|news entry|news fragment|licen[cs]e header"
            r"|copyright)",
            r"(?i)(?:size limit has exceeded|no changesets were found|have to sign the CLA"
            r"|no new newsfragments found)",
            r"snapshots?(?: files?)? (?:obsolete|unused)",
            r"^Migrations for '\w+':",
        ),
        matches=(
            "Missing license header in src/cart.py",
            "Package size limit has exceeded by 2 kB",
            "› 1 snapshot file obsolete from 1 test suite.",
            "Migrations for 'cart':",
        ),
        ignores=("Found the license header in src/cart.py",),
        category=Category.LINT,
        weight=LIKELY,
        cascades=True,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "linter-verdict",
        patterns=(
            r"^(?:issues found$|reviewdog: found at least one|pre-commit hook\(s\) made changes"
            r"|\W*Some errors were emitted)",
            r"(?:Found errors|Errors found) in (?:\[?[\w-]+\]? linter!|[A-Z_]+)$|Super-linter detected"
            r"|Done linting! |Your code has been rated",
            r"^(?:Execution halted$|Dubious, test returned|Parse errors: |# Looks like you"
            r"|Compilation failed in require|BEGIN failed--)",
        ),
        matches=("##[error]issues found", "[ERROR] Found errors in [yamllint] linter!", "Execution halted"),
        ignores=("Execution started",),
        role=Role.WRAPPER,
    ),
    # ty, zizmor and others print as rustc does, with the rule's name for a code.
    Rule(
        "named-finding",
        patterns=(r"^error\[[a-z]+(?:-[a-z]+)*\]:? ",),
        matches=("error[invalid-return-type]: Return type does not match returned value",),
        ignores=(
            "warning[invalid-return-type]: Return type does not match returned value",
            "error[E0425]: cannot find value `total`",
        ),
        category=Category.LINT,
        located=True,
    ),
    Rule(
        "shellcheck",
        patterns=(r"^\^-*\^? SC\d{4}", rf"^{PLACE}: (?:error|warning|note): .*\[SC\d+\]$"),
        matches=(
            "^--^ SC2086 (info): Double quote to prevent globbing and word splitting.",
            "build.sh:3:6: note: Double quote to prevent globbing. [SC2086]",
        ),
        ignores=("build.sh:3:6: note: Double quote to prevent globbing.",),
        category=Category.LINT,
        traits={Trait.FILE_IN_HEADING},
    ),
    Rule(
        "markup-lint",
        patterns=(
            r"^(?P<file>\S+\.(?:mdx?|markdown)): ?(?P<line>\d+)(?::\d+)?:? (?:error )?MD\d{3}",
            rf"^(?:{PLACE}: )?(?:\d+:\d+ )?\[error\] \S",
            r"^(?P<file>\S+\.ya?ml):(?P<line>\d+):\d+: .* \[[a-z-]+\]$",
            r"^\S+:\d+ (?:DL|SC)\d{4} ",
        ),
        matches=(
            "README.md:3:81 MD013/line-length Line length [Expected: 80; Actual: 91]",
            "ci.yml:3:1: [error] trailing spaces (trailing-spaces)",
            'ci.yml:9:5: label "ubuntu" is unknown [runner-label]',
            "Dockerfile:3 DL3008 warning: Pin versions in apt get install.",
        ),
        ignores=("ci.yml:3:1: [warning] trailing spaces (trailing-spaces)",),
        category=Category.LINT,
        traits={Trait.FILE_BELOW, Trait.FILE_IN_HEADING},
    ),
    Rule(
        "spelling",
        patterns=(
            rf"^{FILE}:(?P<line>\d+): \S+ ==> \S",
            rf'^(?:error: )?["`]\w+["`] should be ["`]|^{PLACE} +- (?:Unknown|Forbidden|Misspelled) word',
        ),
        matches=("README.md:3: recieve ==> receive", "error: `recieve` should be `receive`"),
        ignores=("README.md:3: receive => receive",),
        category=Category.LINT,
    ),
    Rule(
        "formatter",
        patterns=(
            rf"^{PLACE}: (?:error|warning): code should be clang-formatted",
            rf"^{FILE}\((?P<line>\d+),\d+\): error (?:WHITESPACE|IMPORTS|FINALNEWLINE|ENDOFLINE|CHARSET"
            r"|IDE\d+):",
            r"(?:The following files had format violations|Formatting violations found in"
            r"|mix format failed due to|Found \d+ not formatted file)",
            r"^(?:Diff in (?P<file>\S+):|Changed (?P<file_2>\S+\.dart)|(?P<file_3>\S+) (?:is"
            r"|was) not formatted.*)$",
            r"^(?:(?:error: )?\d+ files? (?:must be|need to be|not) formatted"
            r"|Found [1-9]\d* of \d+ files that can be fixed|Format issues found in)",
            r"^(?P<file>\S+\.\w+) would be reformatted$",
        ),
        matches=(
            "cart.cc:3:9: error: code should be clang-formatted [-Wclang-format-violations]",
            "Cart.cs(3,9): error WHITESPACE: Fix whitespace formatting.",
            "> The following files had format violations:",
            "Diff in lua/cart.lua:",
            "2 files must be formatted",
            "cart.cmake would be reformatted",
        ),
        ignores=("2 files were formatted",),
        category=Category.LINT,
        traits={Trait.SHOWS_DIFF},
    ),
    Rule(
        "pre-commit",
        patterns=(r"\.\.\.(?:Failed|FAILED)$",),
        matches=("trim trailing whitespace.........Failed",),
        ignores=("trim trailing whitespace.........Passed", "check for merge conflicts.........Passed"),
        category=Category.LINT,
        message=MessagePlace.WITHIN,
        reproduce="pre-commit run --all-files",
        traits={Trait.SHOWS_DIFF, Trait.FILE_BELOW},
    ),
    Rule(
        "coverage",
        patterns=(
            r"(?i)required test coverage of [\d.]+% not reached|coverage failure: total of"
            r"|coverage threshold for \w+ \S+ not met|coverage checks have not been met",
            r'does not meet (?:global|"\S+") threshold|(?i:coverage)\S*(?: \S+)? is (?:below|less than) '
            r"|Rule violated for ",
        ),
        matches=(
            "FAIL Required test coverage of 90% not reached. Total coverage: 81.20%",
            "ERROR: Coverage for lines (81.2%) does not meet global threshold (90%)",
        ),
        ignores=("Required test coverage of 90% reached. Total coverage: 93.00%",),
        category=Category.LINT,
        traits={Trait.FAILS_TEST_RUN},
        summary=True,
    ),
    Rule(
        "out-of-date",
        patterns=(
            r"(?i) (?:is|are|was|were)(?: not|n't) (?:up[ -]to[ -]date|in sync|(?:properly "
            r"|correctly )?(?:formatted|sorted)|tidy|gofmt)",
            r"(?i)(?:files?|code|docs?|schemas?|snapshots?|\w+\.[a-z]+`?) (?:is|are) (?:outdated|stale)|(?:is"
            r"|are) out[ -]of[ -](?:date|sync)|needs? (?:to be )?(?:re)?(?:format|generat)",
            r"(?i) (?:and|then) commit (?:the|any|your|them|it)\b"
            r"|(?:found|detected|are|has|have) uncommitted changes|uncommitted changes (?:found|detected)"
            r"|(?:tree|directory"
            r"|repo\w*|checkout|git) (?:is )?(?:in a )?(?:dirty|not clean)",
            r"(?i)(?:incorrectly|improperly|badly|not properly) formatted|unformatted (?:files|code)"
            r"|formatting (?:issues|errors|check failed)",
            r"(?i)please commit (?:all|the|any) ",
        ),
        matches=(
            "go.mod is not up to date",
            "Generated files are out of date",
            "Please run 'make generate' and commit the result",
            "Found incorrectly formatted files:",
            "Please commit all changes to the generated files",
        ),
        ignores=("Everything is up to date",),
        category=Category.LINT,
        weight=LIKELY,
        summary=True,
        cascades=True,
        traits={Trait.SHOWS_DIFF},
    ),
    Rule(
        "diff",
        patterns=(
            r"^diff (?:--git a/|-\w+ (?:-\w+ )*)(?P<file>\S+)",
            r"^--- (?:a/|old/)?(?P<file>(?:[A-Za-z]:)?[^\s:]*[./][^\s:]+)(?::before)?(?:$|\t|  | \(original\)"
            r"| \d{4}-)",
        ),
        matches=("diff --git a/go.sum b/go.sum", "--- src/cart.py\t2026-01-02 03:04:05"),
        ignores=("diff go.sum go.sum.old", "--- FAIL: TestCart (0.00s)"),
        category=Category.LINT,
        weight=LIKELY,
        summary=True,
        cascades=True,
        traits={Trait.SHOWS_DIFF, Trait.DIFF_FOLLOWS, Trait.DIFF},
    ),
    # A merge prints it too.
    Rule(
        "diffstat",
        patterns=(r"^\d+ files? changed, \d+ (?:insertion|deletion)",),
        matches=("1 file changed, 2 insertions(+)",),
        ignores=("3 files changed hands",),
        category=Category.LINT,
        weight=LAST_RESORT,
        message=MessagePlace.ABOVE,
    ),
    Rule(
        "changed-files",
        patterns=(
            r"^(?:modified|deleted): +(?P<file>[\w./@-]+\.\w+)$",
            r"^(?:Fixing|reformatted) (?P<file>\S+)$|^Files (?P<file_2>\S+) and \S+ differ$",
            r"^(?:Untracked files:$|Only in \S+: \S+$)",
        ),
        matches=(
            "modified:   go.sum",
            "Fixing docs/cart.md",
            "Only in docs: cart.md",
        ),
        ignores=("not modified:   go.sum",),
        category=Category.LINT,
        weight=WEAK,
        cascades=True,
    ),
    # `git status --short` and plain `diff`.
    Rule(
        "short-status",
        patterns=(
            r"^(?:[MAD]M? +(?P<file>[\w./@-]+\.\w+)|\?\? (?P<file_2>[\w./-]+)"
            r"|\d+(?:,\d+)?[acd]\d+(?:,\d+)?)$",
        ),
        matches=(
            "M go.sum",
            "?? cart.pb.go",
            "3,4c3",
        ),
        ignores=("M go.sum is stale",),
        category=Category.LINT,
        weight=WEAK,
        cascades=True,
        traits={Trait.NOT_SOUGHT},
    ),
)
