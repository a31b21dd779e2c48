"""Checks of security, links, licences and contribution rules, and linters of less common languages."""

from whyred.category import Category
from whyred.diagnosis.rule import CROSS, LIKELY, PLACE, MessagePlace, Rule

RULES = (
    Rule(
        "other-lint",
        patterns=(
            r"^(?:┃ )?\[[CDFRW]\] (?:↑|↗|→|↘|↓) ",
            r"^(?:info|warning) (?:•|-) .* (?:•|-) [a-z_]+$",
            rf"^{PLACE}(?:-\d+)?: (?:Suggestion|style|performance|portability): ",
            r'^\{"message": ?".*"path": ?"(?P<file>[^"]+)".*"severity": ?"ERROR"',  # reviewdog's format
            r"^L: *(?P<line>\d+) \| P: *\d+ \| ",
            r"^(?:--- failure \w+: |Check: CKV\w+: .*FAILED|Lint(?:er)? (?:error|warning)s? in "
            r"|\* line \d+, col \d+: )",
        ),
        matches=(
            "┃ [R] ↗ Modules should have a @moduledoc tag.",
            "info • Unused import • lib/cart.dart:3:8 • unused_import",
            "src/Cart.hs:3:9-14: Suggestion: Redundant bracket",
            '{"message": "No such word", "location": {"path": "cart.md"}, "severity": "ERROR"}',
            "L:   3 | P:   1 | LT01 | Expected a single space.",
            "--- failure function_missing: pub fn removed or renamed ---",
        ),
        ignores=("info - Loaded the settings",),
        category=Category.LINT,
    ),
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
        ignores=("Line 3 is fine",),
        category=Category.LINT,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "package-check",
        patterns=(
            r"^\* checking .* \.\.\. (?:ERROR|WARNING)$",
            r"^(?:❯|>) checking .* \.\.\. (?:ERROR|WARNING)$",
        ),
        matches=("* checking examples ... ERROR", "❯ checking for missing documentation entries ... WARNING"),
        ignores=("* checking examples ... OK",),
        category=Category.LINT,
        weight=LIKELY,
        message=MessagePlace.BELOW,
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
        ignores=("found 0 vulnerabilities",),
        category=Category.LINT,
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
    ),
    Rule(
        "advisory-table",
        patterns=(r"^│ (?:critical|high|moderate) +│ ",),
        matches=("│ high     │ cart lets a prototype be polluted │",),
        ignores=("│ Package  │ cart │",),
        category=Category.LINT,
        weight=LIKELY,
        cascades=True,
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
    ),
    Rule(
        "contribution",
        patterns=(
            rf"^{CROSS} +.* \[(?:subject|type|header|body|footer|scope)-[a-z-]+\]$",
            r'^(?:No release type found in pull request title|Unknown (?:release type|scope) "'
            r"|Label error\. Requires)",
        ),
        matches=(
            "✖   subject may not be empty [subject-empty]",
            'No release type found in pull request title "Cart".',
        ),
        ignores=("✔   found 0 problems, 0 warnings",),
        category=Category.LINT,
    ),
    Rule(
        "policy",
        patterns=(
            r"(?i)(?:missing|no|without|incorrect|invalid|not have|doesn't have|don't have|lacks?) (?:an? "
            r"|the )?(?:valid )?(?:signed-off-by|sign-?off"
            r"|changelog|changeset|news (?:entry|fragment)|licen[cs]e header|copyright)",
            r"(?i)(?:size limit has exceeded|no changesets were found|have to sign the CLA"
            r"|no new newsfragments found)",
            r"snapshots?(?: files?)? (?:obsolete|unused)|can be deduped from|New upgrade operations detected",
            r"^(?:Migrations for '\w+':|-* ?RESULT: FAILED \(minimum)",
        ),
        matches=(
            "Missing license header in src/cart.py",
            "Package size limit has exceeded by 2 kB",
            "› 1 snapshot file obsolete from 1 test suite.",
            "Migrations for 'cart':",
            "---- RESULT: FAILED (minimum: 80.0%, actual: 50.0%) ----",
        ),
        ignores=("Checking the changelog",),
        category=Category.LINT,
        weight=LIKELY,
        cascades=True,
    ),
)
