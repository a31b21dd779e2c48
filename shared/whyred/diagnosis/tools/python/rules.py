"""Python: pytest, unittest, pip, uv, linters and type checkers."""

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
        "none-selected",
        patterns=(r"^=* ?(?:no tests ran|\d+ deselected) in \d",),
        matches=("===== no tests ran in 0.01s =====", "3 deselected in 0.01s"),
        ignores=("===== 1 passed, 3 deselected in 0.01s =====",),
        category=Category.CONFIG,
        weight=LAST_RESORT,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "doctest",
        patterns=(r"^Failed example:$",),
        matches=("Failed example:",),
        ignores=("Failed examples:",),
        category=Category.TEST,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "pytest-quarantined",
        patterns=(r"^whyred: (?:quarantined test |warning|the middle of this log)",),
        matches=("whyred: quarantined test failed: tests/test_cart.py::test_total",),
        ignores=("whyred: no quarantined test failed in tests/test_cart.py",),
        role=Role.NOISE,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "pytest",
        patterns=(
            r"^(?:FAILED|ERROR) (?:\[[\d.]+s\] )?(?P<test>[^\s:]+\.\w+::[^\s\[]+(?:\[.*?\])?)(?: - "
            r"(?P<message>.*)| *\[ *\d+%\])?$",
            r"^ERROR (?P<test>[^\s:]+\.py)(?: - (?P<message>.*))?$",
            r"^(?:SUBFAILED[\[(].*?[\])]|(?:[\[(].*?[\])] )?SUBFAIL) "
            r"(?P<test>[^\s:]+\.py::[^\s\[]+(?:\[.*?\])?)(?: - (?P<message>.*))?$",
            r"^(?P<test>[^\s:]+\.\w+::[^\s\[]+(?:\[.*\])?) (?:<- \S+ )?(?:FAILED|ERROR)\b",
        ),
        matches=(
            "FAILED tests/test_cart.py::TestCart::test_total[two items] - assert 3 == 4",
            "ERROR tests/test_cart.py - ImportError: no cart",
            "SUBFAILED[two items] (n=2) tests/test_cart.py::TestCart::test_total - assert 3 == 4",
            "(n=2) SUBFAIL tests/test_cart.py::test_total",
            "tests/test_cart.py::test_total FAILED      [ 50%]",
        ),
        ignores=("tests/test_cart.py::test_error[FAILED] PASSED",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="pytest {test}",
    ),
    Rule(
        "pytest-section",
        patterns=(
            r"^__+ (?:ERROR (?:collecting|at \w+ of) |\[doctest\] )?(?P<test>[^\s_].*?|_\w.*?) _+$",
            r"^_ (?:ERROR (?:collecting|at \w+ of) |\[doctest\] )?(?P<test>[^\s_].*?|_\w.*?) __?$",
        ),
        matches=("______ TestCart.test_total ______", "_ test_a_name_that_fills_the_line _"),
        ignores=("______ TestCart.test_total",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "pytest-error",
        patterns=(r"^E(?:$|  +\S)",),
        matches=("E       assert 3 == 4",),
        ignores=(">       assert 3 == 4",),
        role=Role.DETAIL,
        traits={Trait.QUOTES_ERROR},
    ),
    Rule(
        "pytest-captured",
        patterns=(r"^-+ Captured \w+ \w+ -+$",),
        matches=("----- Captured stdout call -----",),
        ignores=("----- Captured stdout -----",),
        role=Role.DETAIL,
    ),
    Rule(
        "unittest",
        patterns=(
            r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: (?P<test>\S+) \("
            r"(?P<suite>\w+\.[^\s()]+)\)",
        ),
        matches=("FAIL: test_total (__main__.CartTest.test_total)",),
        ignores=("SKIP: test_total (__main__.CartTest.test_total)", "ERROR: cannot open file (cart.txt)"),
        category=Category.TEST,
        role=Role.TEST,
    ),
    # Nose, and tests with parameters. As for unittest, only the rulers around it tell it from prose.
    Rule(
        "unittest-described",
        patterns=(r"^(?:FAIL|ERROR): (?P<test>\w+(?:\.\w+)+(?:\(.*\))?|Failure: .*|test\w+ .*)$",),
        matches=("FAIL: tests.cart_tests.test_total",),
        ignores=(
            "SKIP: tests.cart_tests.test_total",
            "ERROR: the cart is empty",
        ),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "unittest-progress",
        patterns=(r"^(?P<test>\w+) \((?P<suite>\w+\.[\w.]+)\) \.\.\. (?:FAIL|ERROR)\b",),
        matches=("test_total (cart.CartTest) ... FAIL",),
        ignores=("test_error (cart.CartTest) ... ok",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "pip-build",
        patterns=(
            r"^(?:error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install)"
            r"|× Encountered error while)",
        ),
        matches=("error: subprocess-exited-with-error",),
        ignores=("error: subprocess-not-found", "error: externally-managed-environment"),
        role=Role.WRAPPER,
    ),
    # Its last try. pip then says that the package does not exist.
    Rule(
        "pip-unreachable",
        patterns=(r"^(?:WARNING: )?Retrying \(Retry\(total=0, .* after connection broken by",),
        matches=(
            "WARNING: Retrying (Retry(total=0, connect=None)) after connection broken by 'ReadTimeoutError'",
        ),
        ignores=(
            "WARNING: Retrying (Retry(total=3, connect=None)) after connection broken by 'ReadTimeoutError'",
        ),
        category=Category.INFRA,
        weight=LIKELY,
        traits={Trait.NETWORK},
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "pip-verdict",
        patterns=(r"^(?:ERROR: )?(?:No matching distribution found|ResolutionImpossible)",),
        matches=("ERROR: No matching distribution found for cart==9.1",),
        ignores=("Found a matching distribution",),
        category=Category.DEPENDENCY,
        summary=True,
        traits={Trait.ENDS_RUN},
    ),
    Rule(
        "pip",
        patterns=(
            r"^(?:ERROR: )?Could not find a version that satisfies",
            r"^ERROR: (?:Cannot install |Package '.*' requires a different Python|Invalid requirement"
            r"|Could not install packages|THESE PACKAGES DO NOT)",
            r"^(?:ERROR: \S+ is not a (?:supported wheel|valid editable)"
            r"|error: externally-managed-environment)",
        ),
        matches=(
            "ERROR: Could not find a version that satisfies the requirement cart==9.1",
            "ERROR: Cannot install cart==1 and shop==2 because these package versions have conflicting "
            "dependencies.",
            "error: externally-managed-environment",
        ),
        ignores=("Found a version that satisfies the requirement cart",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "wheel",
        patterns=(r"^(?:ERROR: |× )?(?:Failed (?:building wheel for|to build)|Could not build wheels for) ",),
        matches=("ERROR: Failed building wheel for cart",),
        ignores=("Finished building wheel for cart", "Building wheel for cart (pyproject.toml): started"),
        category=Category.DEPENDENCY,
        weight=WEAK,
    ),
    Rule(
        "uv",
        patterns=(r"^(?:× |error: )No solution found when resolving",),
        matches=("× No solution found when resolving dependencies:",),
        ignores=("A solution was found when resolving dependencies:", "Resolved 12 packages in 3ms"),
        category=Category.DEPENDENCY,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "python-lock",
        patterns=(
            r"(?:The lockfile at `\S+` needs to be updated|pyproject\.toml changed significantly since"
            r"|Your Pipfile\.lock \S+ is out of date)",
            r"^(?:PackagesNotFound|Unsatisfiable|LibMambaUnsatisfiable)Error",
            r"version solving failed|Could not solve for environment specs",
            r"^error: (?:Distribution `.*` can't be installed|No interpreter found for)",
        ),
        matches=(
            "error: The lockfile at `uv.lock` needs to be updated, but `--locked` was provided.",
            "PackagesNotFoundError: The following packages are not available from current channels:",
            "Because shop depends on cart (9) which doesn't match any versions, version solving failed.",
            "error: No interpreter found for Python 3.99 in managed installations",
        ),
        ignores=("The lockfile at `uv.lock` needs no update, and `--locked` was provided.",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "ruff",
        patterns=(
            rf"^{PLACE}: (?:[A-Z]{{1,5}}\d{{3,4}} (?:\[\*\] )?\S.*`|(?:RUF|UP|PL[CERW])\d+ "
            r"|[A-Z]+\d+ \[\*\] |invalid-syntax: |SyntaxError: )",
        ),
        matches=("src/cart.py:3:12: F821 Undefined name `total`",),
        ignores=("src/cart.py:3:12: E501 line too long",),
        category=Category.LINT,
        reproduce="ruff check {file}",
    ),
    Rule(
        "ruff-full",
        patterns=(r"^(?:[A-Z]{1,5}\d{3,4} \S|[a-z]+(?:-[a-z0-9]+)+: \S)",),
        matches=(
            "F401 [*] `os` imported but unused",
            "invalid-syntax: Expected an expression",
        ),
        ignores=("F401: `os` imported but unused",),
        category=Category.LINT,
        located=True,
        reproduce="ruff check {file}",
    ),
    Rule(
        "pylint",
        patterns=(rf"^{PLACE}: (?:[CRWEF]\d{{4}}: |\[[CRWEF]\d{{4}})",),
        matches=("src/cart.py:1:0: C0114: Missing module docstring (missing-module-docstring)",),
        ignores=("src/cart.py:1:0: I0011: Locally disabling missing-module-docstring",),
        category=Category.LINT,
        reproduce="pylint {file}",
    ),
    Rule(
        "flake8",
        patterns=(
            rf"^{FILE}:(?P<line>\d+):\d+:? \[?[A-Z]{{1,5}}\d{{1,4}}(?:\W\W?)? \S",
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
        ignores=(
            "src/cart.py:3: note: Incompatible return value type  [return-value]",
            "src/cart.py:3: note: See the manual",
        ),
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
    Rule(
        "black",
        patterns=(r"^(?:would reformat|error: cannot format) (?P<file>\S+\.\w+)",),
        matches=("would reformat /shop/cart.py",),
        ignores=("would not reformat /shop/cart.py",),
        category=Category.LINT,
        reproduce="black --check {file}",
        traits={Trait.SHOWS_DIFF},
    ),
    Rule(
        "ruff-format",
        patterns=(r"^(?:Would reformat: (?P<file>\S+)|unformatted: File would be reformatted)",),
        matches=("Would reformat: src/cart.py",),
        ignores=("Would keep: src/cart.py",),
        category=Category.LINT,
        reproduce="ruff format --check {file}",
        traits={Trait.SHOWS_DIFF},
    ),
    Rule(
        "isort",
        patterns=(r"^ERROR: (?P<file>\S+) Imports are incorrectly sorted",),
        matches=("ERROR: /shop/cart.py Imports are incorrectly sorted and/or formatted.",),
        ignores=("SUCCESS: /shop/cart.py Imports are correctly sorted and formatted.",),
        category=Category.LINT,
        reproduce="isort --check {file}",
        traits={Trait.SHOWS_DIFF},
    ),
    Rule(
        "import-error",
        patterns=(r"^(?:ImportError|SyntaxError|IndentationError): \S",),
        matches=("ImportError: cannot import name 'total' from 'shop.cart'",),
        ignores=("ImportWarning: cannot import name 'total' from 'shop.cart'", "except ImportError:"),
        category=Category.BUILD,
        weight=LIKELY,
        precedence=Precedence.FALLBACK,
        traits={Trait.CANNOT_START, Trait.EXCEPTION},
    ),
    # Nobody is at the keyboard: it is how `timeout -s INT` ends a program.
    Rule(
        "keyboard-interrupt",
        patterns=(r"^(?:!!+ )?KeyboardInterrupt(?: !!+)?$",),
        matches=("!!!!!! KeyboardInterrupt !!!!!!",),
        ignores=("except KeyboardInterrupt:",),
        category=Category.TIMEOUT,
        weight=LIKELY,
        generic=True,
        precedence=Precedence.NOISE,
        traits={Trait.FAILS_TEST_RUN},
    ),
)
