"""PHP: PHPUnit, Pest, phpt and the linters."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    PLACE,
    MessagePlace,
    Precedence,
    Role,
    Rule,
    Trait,
)

RULES = (
    # No test, but numbered like one, so it has to come before `numbered-test`.
    Rule(
        "php-cs-fixer",
        patterns=(r"^\d+\) (?P<file>\S+\.php)(?: \(.*\))?$",),
        matches=("1) src/Cart.php (no_unused_imports)",),
        ignores=("1) src/Cart.php has no unused imports",),
        category=Category.LINT,
        reproduce="vendor/bin/php-cs-fixer check --diff {file}",
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "phpt",
        patterns=(r"^(?:LEAK&)?FAIL (?P<test>.*) \[(?P<file>\S+\.phpt)\]",),
        matches=("FAIL Cart adds an item [tests/cart_001.phpt]",),
        ignores=("PASS Cart reports an error [tests/cart_002.phpt]",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "phpunit",
        patterns=(
            r'^\d+\) (?P<test>[\w\\]+::\w+(?: with data set (?:#\d+|"[^"]*"))?)',
            r"^(?:FAILED|•) +(?P<test>Tests\\[\w\\]+ > .*?)(?:  +\w+)?$",
        ),
        matches=(
            "1) Shop\\CartTest::testTotal with data set #2 (3, 4)",
            "FAILED  Tests\\Unit\\CartTest > it adds an item",
        ),
        ignores=("PASSED  Tests\\Unit\\CartTest > it adds an item",),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
        reproduce="vendor/bin/phpunit --filter {title}",
    ),
    Rule(
        "php-lint",
        patterns=(r"^(?P<line>\d+) +\| ERROR +\| ", rf"^ERROR: [A-Z]\w+ - {PLACE}"),
        matches=(
            "3 | ERROR | [x] Opening brace should be on a new line",
            "ERROR: UndefinedVariable - src/Cart.php:3:9 - Cannot find $total",
        ),
        ignores=("3 | WARNING | [x] Opening brace should be on a new line", "3 | $error = true;"),
        category=Category.LINT,
        traits={Trait.FILE_IN_HEADING},
    ),
)
