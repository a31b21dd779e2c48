"""Formatters, generated files, coverage and policies, whose only evidence may be a warning or a diff."""

from whyred.category import Category
from whyred.diagnosis.rule import FILE, LAST_RESORT, LIKELY, PLACE, WEAK, MessagePlace, Rule

RULES = (
    Rule(
        "black",
        patterns=(r"^(?:would reformat|error: cannot format) (?P<file>\S+\.\w+)",),
        matches=("would reformat /shop/cart.py",),
        ignores=("3 files would be left unchanged.",),
        category=Category.LINT,
        reproduce="black --check {file}",
    ),
    Rule(
        "ruff-format",
        patterns=(r"^(?:Would reformat: (?P<file>\S+)|unformatted: File would be reformatted)",),
        matches=("Would reformat: src/cart.py",),
        ignores=("3 files already formatted",),
        category=Category.LINT,
        reproduce="ruff format --check {file}",
    ),
    Rule(
        "isort",
        patterns=(r"^ERROR: (?P<file>\S+) Imports are incorrectly sorted",),
        matches=("ERROR: /shop/cart.py Imports are incorrectly sorted and/or formatted.",),
        ignores=("Skipped 2 files",),
        category=Category.LINT,
        reproduce="isort --check {file}",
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
        "rustfmt",
        patterns=(rf"^Diff in (?:\\\\\?\\)?{FILE}(?: at line |:)(?P<line>\d+)",),
        matches=("Diff in /shop/src/cart.rs:3:",),
        ignores=("Diff is empty",),
        category=Category.LINT,
        reproduce="cargo fmt --check",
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
        ignores=("Formatting 3 files",),
        category=Category.LINT,
    ),
    Rule(
        "pre-commit",
        patterns=(r"\.\.\.(?:Failed|FAILED)$",),
        matches=("trim trailing whitespace.........Failed",),
        ignores=("check for merge conflicts.........Passed",),
        category=Category.LINT,
        message=MessagePlace.WITHIN,
        reproduce="pre-commit run --all-files",
    ),
    Rule(
        "coverage",
        patterns=(
            r"(?i)required test coverage of [\d.]+% not reached|coverage failure: total of"
            r"|coverage threshold for \w+ \S+ not met|coverage checks have not been met",
            r'does not meet (?:global|"\S+") threshold|(?i:coverage) (?:\S+ )?is (?:below|less than)'
            r"|Rule violated for ",
        ),
        matches=(
            "FAIL Required test coverage of 90% not reached. Total coverage: 81.20%",
            "ERROR: Coverage for lines (81.2%) does not meet global threshold (90%)",
        ),
        ignores=("Required test coverage of 90% reached. Total coverage: 93.00%",),
        category=Category.LINT,
    ),
    Rule(
        "warnings-are-errors",
        patterns=(r"^(?:ESLint found too many warnings|Max warnings exceeded)",),
        matches=("ESLint found too many warnings (maximum: 0).",),
        ignores=("ESLint found no problems",),
        category=Category.LINT,
        weight=LIKELY,
        message=MessagePlace.WARNING,
    ),
    Rule(
        "out-of-date",
        patterns=(
            r"(?i) (?:is|are|was|were)(?: not|n't) (?:up[ -]to[ -]date|in sync|(?:properly "
            r"|correctly )?(?:formatted|sorted)|tidy|gofmt)",
            r"(?i)(?:files?|code|docs?|schemas?|snapshots?|\w+\.[a-z]+`?) (?:is|are) (?:outdated|stale)|(?:is"
            r"|are) out[ -]of[ -](?:date|sync)|needs? (?:to be )?(?:re)?(?:format|generat)",
            r"(?i) (?:and|then) commit (?:the|any|your|them|it)\b|uncommitted changes|(?:tree|directory"
            r"|repo\w*|checkout|git) (?:is )?(?:in a )?(?:dirty|not clean)",
            r"(?i)(?:incorrectly|improperly|badly|not properly) formatted|unformatted (?:files|code)"
            r"|formatting (?:issues|errors|check failed)",
        ),
        matches=(
            "go.mod is not up to date",
            "Generated files are out of date",
            "Please run 'make generate' and commit the result",
            "Found incorrectly formatted files:",
        ),
        ignores=("Everything is up to date",),
        category=Category.LINT,
        weight=LIKELY,
        summary=True,
        cascades=True,
    ),
    Rule(
        "diff",
        patterns=(
            r"^diff (?:--git a/|-\w+ (?:-\w+ )*)(?P<file>\S+)",
            r"^--- (?:a/|old/)?(?P<file>(?:[A-Za-z]:)?[^\s:]*[./][^\s:]+)(?::before)?(?:$|\t|  | \(original\)"
            r"| \d{4}-)",
        ),
        matches=("diff --git a/go.sum b/go.sum", "--- src/cart.py\t2026-01-02 03:04:05"),
        ignores=("--- FAIL: TestCart (0.00s)",),
        category=Category.LINT,
        weight=LIKELY,
        summary=True,
        cascades=True,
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
            r"^(?:modified:|deleted:|[MAD]M?) +(?P<file>[\w./@-]+\.\w+)$",
            r"^(?:Fixing|reformatted) (?P<file>\S+)$|^Files (?P<file_2>\S+) and \S+ differ$",
            r"^(?:\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|Untracked files:$|Only in \S+: \S+$"
            r"|\?\? (?P<file>[\w./-]+)$)",
        ),
        matches=(
            "modified:   go.sum",
            "Fixing docs/cart.md",
            "3,4c3",
            "Only in docs: cart.md",
            "?? cart.pb.go",
        ),
        ignores=("nothing to commit, working tree clean",),
        category=Category.LINT,
        weight=WEAK,
        cascades=True,
    ),
)
