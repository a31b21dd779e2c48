"""Findings of linters and type checkers."""

from whyred.category import Category
from whyred.diagnosis.rule import CROSS, FILE, PLACE, Rule

RULES = (
    Rule(
        "ruff",
        patterns=(
            rf"^{PLACE}: (?:[A-Z]{{1,5}}\d{{3,4}} (?:\[\*\] )?\S.*`|(?:RUF|UP|PL[CERW])\d+ "
            r"|[A-Z]+\d+ \[\*\] |invalid-syntax: |SyntaxError: )",
            r"^(?:[A-Z]{1,5}\d{3,4} \S|[a-z]+(?:-[a-z0-9]+)+: \S)",
        ),
        matches=("src/cart.py:3:12: F821 Undefined name `total`", "F401 [*] `os` imported but unused"),
        ignores=("HTTP 404 Not Found",),
        category=Category.LINT,
        located=True,
        reproduce="ruff check {file}",
    ),
    Rule(
        "pylint",
        patterns=(rf"^{PLACE}: (?:[CRWEF]\d{{4}}: |\[[CRWEF]\d{{4}})",),
        matches=("src/cart.py:1:0: C0114: Missing module docstring (missing-module-docstring)",),
        ignores=("Your code has been rated at 10.00/10",),
        category=Category.LINT,
        reproduce="pylint {file}",
    ),
    Rule(
        "flake8",
        patterns=(
            rf"^{PLACE}:? \[?[A-Z]{{1,5}}\d{{1,4}}\]?:? \S",
            rf"^{PLACE} (?:in (?:public|private) \w+ .*|at module level):$",
        ),
        matches=(
            "./cart.py:3:80: E501 line too long (91 > 79 characters)",
            "cart.py:3 in public function `total`:",
        ),
        ignores=("cart.py:3: in total",),
        category=Category.LINT,
    ),
    Rule(
        "mypy",
        patterns=(r"^(?P<file>(?:[A-Za-z]:)?[^\s:]+\.pyi?)(?::(?P<line>\d+))?(?::\d+)*: error:",),
        matches=("src/cart.py:3: error: Incompatible return value type  [return-value]",),
        ignores=("src/cart.py:3: note: See the manual",),
        category=Category.LINT,
        reproduce="mypy {file}",
    ),
    Rule(
        "pyright",
        patterns=(r"^(?P<file>(?:[A-Za-z]:)?[^\s:]+\.pyi?):(?P<line>\d+):\d+ - error:",),
        matches=('/shop/cart.py:3:12 - error: "total" is not defined',),
        ignores=('/shop/cart.py:3:12 - information: "total" is a number',),
        category=Category.LINT,
    ),
    # ty, zizmor and others print as rustc does, with the rule's name for a code.
    Rule(
        "named-finding",
        patterns=(r"^error\[[a-z]+(?:-[a-z]+)*\]:? ",),
        matches=("error[invalid-return-type]: Return type does not match returned value",),
        ignores=("error[E0425]: cannot find value `total`",),
        category=Category.LINT,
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
        "golangci-lint",
        patterns=(
            r"^(?P<file>\S+\.go):(?P<line>\d+)(?::\d+)?: .* \((?:[a-z][a-z0-9_]{2,}|[A-Z]{1,2}\d{4})\)$",
        ),
        matches=("cart/cart.go:9:2: Error return value is not checked (errcheck)",),
        ignores=("cart/cart.go:9:2: undefined: total",),
        category=Category.LINT,
        reproduce="golangci-lint run",
    ),
    Rule(
        "rubocop",
        patterns=(
            r"^(?P<file>\S+):(?P<line>\d+):\d+: [CWEFR]: \S",
            r"^(?:Style|Layout|Lint|Metrics|Naming|RSpec|Rails)/\w+: ",
        ),
        matches=(
            "lib/cart.rb:3:1: C: [Correctable] Style/StringLiterals: Prefer single-quoted strings.",
            "Layout/LineLength: Line is too long. [130/120]",
        ),
        ignores=("9 files inspected, no offenses detected",),
        category=Category.LINT,
        reproduce="bundle exec rubocop {file}",
    ),
    Rule(
        "shellcheck",
        patterns=(r"^\^-*\^? SC\d{4}", rf"^{PLACE}: (?:error|warning|note): .*\[SC\d+\]$"),
        matches=(
            "^--^ SC2086 (info): Double quote to prevent globbing and word splitting.",
            "build.sh:3:6: note: Double quote to prevent globbing. [SC2086]",
        ),
        ignores=("# shellcheck disable=SC2086",),
        category=Category.LINT,
    ),
    Rule(
        "markup-lint",
        patterns=(
            rf"^{FILE}: ?(?P<line>\d+)(?::\d+)?:? (?:error )?MD\d{{3}}",
            rf"^(?:{PLACE}: )?(?:\d+:\d+ )?\[error\] \S",
            r"^(?P<file>\S+\.ya?ml):(?P<line>\d+):\d+: .* \[[a-z-]+\]$",
            r"^(?:\S+:\d+ (?:DL|SC)\d{4} |[a-z-]+\[[a-z-]+\]: [A-Z])",
        ),
        matches=(
            "README.md:3:81 MD013/line-length Line length [Expected: 80; Actual: 91]",
            "ci.yml:3:1: [error] trailing spaces (trailing-spaces)",
            'ci.yml:9:5: label "ubuntu" is unknown [runner-label]',
            "Dockerfile:3 DL3008 warning: Pin versions in apt get install.",
        ),
        ignores=("README.md is fine",),
        category=Category.LINT,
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
        "native-lint",
        patterns=(
            rf"^{PLACE}: (?:error|warning): .*(?:\[[a-z]+-[\w.,-]+,-warnings-as-errors\]"
            r"| Violation: .*\(\w+\))$",
            rf"^{PLACE}: +.* \[\w+/\w+\] \[\d\]$",
        ),
        matches=(
            "cart.cc:3:1: error: use nullptr [modernize-use-nullptr,-warnings-as-errors]",
            "cart.cc:3:  Missing space before {  [whitespace/braces] [5]",
        ),
        ignores=("cart.cc:3:1: error: unused variable [-Werror=unused-variable]",),
        category=Category.LINT,
    ),
    Rule(
        "php-lint",
        patterns=(r"^(?P<line>\d+) +\| ERROR +\| ", rf"^ERROR: [A-Z]\w+ - {PLACE}"),
        matches=(
            "3 | ERROR | [x] Opening brace should be on a new line",
            "ERROR: UndefinedVariable - src/Cart.php:3:9 - Cannot find $total",
        ),
        ignores=("3 | $error = true;",),
        category=Category.LINT,
    ),
    Rule(
        "spelling",
        patterns=(
            rf"^{FILE}:(?P<line>\d+): \S+ ==> \S",
            rf'^(?:error: )?["`]\w+["`] should be ["`]|^{PLACE} +- (?:Unknown|Forbidden|Misspelled) word',
        ),
        matches=("README.md:3: recieve ==> receive", "error: `recieve` should be `receive`"),
        ignores=("Spelling is fine",),
        category=Category.LINT,
    ),
)
