"""Crashes and uncaught exceptions, in any language."""

from whyred.category import Category
from whyred.diagnosis.rule import FILE, LIKELY, PLACE, MessagePlace, Rule

RULES = (
    Rule(
        "sanitizer",
        patterns=(
            r"(?:(?:ERROR|WARNING): (?:Address|Leak|Memory|Thread|UndefinedBehavior)Sanitizer: "
            r"|WARNING: DATA RACE)",
            rf"^{PLACE}: runtime error: ",
            r"^==\d+== (?:[\d,]+ bytes in .* are definitely lost|Invalid (?:read|write|free))",
            r"(?:error: Undefined Behavior: |has overflowed its stack)",
        ),
        matches=(
            "==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020",
            "cart.c:3:9: runtime error: signed integer overflow",
            "==12== 48 bytes in 1 blocks are definitely lost in loss record 1 of 2",
            "thread 'cart::deep' has overflowed its stack",
        ),
        ignores=("Building with AddressSanitizer",),
        category=Category.TEST,
    ),
    Rule(
        "interpreter-crash",
        patterns=(r"Fatal Python error: |Windows fatal exception: |The forked VM terminated without",),
        matches=("Fatal Python error: Segmentation fault",),
        ignores=("The forked VM has started",),
        category=Category.TEST,
        weight=LIKELY,
    ),
    Rule(
        "crash",
        patterns=(
            r"(?:Segmentation fault|\(core dumped\)|SIG(?:SEGV|ABRT|BUS|ILL|FPE)\b|Abort trap: 6|Bus error"
            r"|double free or corruption)",
        ),
        matches=("./test.sh: line 3:  2210 Segmentation fault      (core dumped) ./cart",),
        ignores=("Installing a handler for faults",),
        weight=LIKELY,
        generic=True,
    ),
    Rule(
        "go-panic",
        patterns=(r"^(?:panic|fatal error): \S",),
        matches=("panic: runtime error: index out of range [3] with length 3",),
        ignores=("don't panic",),
        weight=LIKELY,
    ),
    Rule(
        "rust-panic",
        patterns=(rf"^thread '.*' (?:\(\d+\) )?panicked at {PLACE}:$",),
        matches=("thread 'main' panicked at src/cart.rs:3:9:",),
        ignores=("thread 'main' finished",),
        weight=LIKELY,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "powershell-error",
        patterns=(r"^[\w-]+: (?P<file>\S+\.ps1):(?P<line>\d+)$",),
        matches=("Write-Error: D:\\shop\\build.ps1:9",),
        ignores=("Running build.ps1",),
        weight=LIKELY,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "assertion",
        patterns=(
            r"^(?:thread '.*' panicked at '|Assertion failed|terminate called after throwing)",
            r": Assertion `|\] Check failed: ",
            r"^(?:[\w.]+\.)?Assertion(?:Failed)?Error\b",
            rf"^{PLACE}: (?:Failure|FAILED:|ERROR: (?:CHECK|REQUIRE))",
        ),
        matches=(
            "Assertion failed: n > 0, file cart.c, line 3",
            "cart: cart.c:3: total: Assertion `n > 0' failed.",
            "AssertionError: 3 != 4",
            "cart_test.cc:9: Failure",
        ),
        ignores=("Assertions are enabled",),
        category=Category.TEST,
        weight=LIKELY,
    ),
    Rule(
        "import-error",
        patterns=(r"^(?:ImportError|SyntaxError|IndentationError): \S",),
        matches=("ImportError: cannot import name 'total' from 'shop.cart'",),
        ignores=("except ImportError:",),
        category=Category.BUILD,
        weight=LIKELY,
    ),
    Rule(
        "exception",
        patterns=(
            r"^(?:Error in \S.* : |(?:\S*/)?lua(?:jit|5\.\d)?: \S+:\d+: )",
            r"\S at \S+ line \d+(?:, <\w+> line \d+)?\.$",
            r'^(?:Uncaught |Unhandled exception\. |Exception in thread "[^"]*" |Caused by: |\[cause\]: '
            r"|> )?(?:[\w$]+(?:\.|::))*[A-Z][\w$]*(?:Error|Exception)(?: \[\w+\])?(?:: +\S|$)",
            r"^(?:Exception|\[cause\]: Error|(?:[a-z_]\w*\.)+[A-Z]+[a-z]\w*): \S",
            r"^(?:\S+:\d+:in [`'].*': .* \([A-Z][\w:]+\)$|(?:PHP )?Fatal error: |\*\* \([\w.]+\) )",
        ),
        matches=(
            "Error in total(cart) : object 'tax' not found",
            "Cannot open the cart at lib/Cart.pm line 3.",
            "ValueError: the cart is empty",
            "[cause]: Error: the cart is empty",
            "shop.errors.CartEmpty: add an item first",
            "cart.rb:3:in `total': undefined method `sum' for nil (NoMethodError)",
        ),
        ignores=(
            "class CartError(Exception):",
            "zlib.VERSION: 1.3",
        ),
        weight=LIKELY,
    ),
    Rule(
        "rust-diagnostic",
        patterns=(r"^(?:error:|ERROR) \S",),
        matches=("error: this `if` has identical blocks",),
        ignores=("warning: unused variable: `error`",),
        category=Category.BUILD,
        located=True,
    ),
    # Most linters and compilers that have no rule of their own print this shape.
    Rule(
        "finding",
        patterns=(rf"^(?:{FILE}:|Line )(?P<line>\d+):\d+:? +\S",),
        matches=("/shop/cart.js:3:9: Extra semicolon.", "Line 3:9:  'tax' is never used  no-unused-vars"),
        ignores=("cart.js:3:9",),
        weight=LIKELY,
        cascades=True,
    ),
)
