"""C, C++ and Swift: compilers, linkers, build systems and test frameworks."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    CROSS,
    FILE,
    LIKELY,
    PLACE,
    WEAK,
    MessagePlace,
    Role,
    Rule,
)

RULES = (
    Rule(
        "boost-test",
        patterns=(rf'^{FILE}\((?P<line>\d+)\): (?:fatal )?error: in "(?P<test>[^"]+)": (?P<message>.*)',),
        matches=('cart_test.cpp(9): error: in "cart/total": check n == 4 has failed',),
        ignores=('cart.cpp(9): error: expected a ";"',),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "googletest",
        patterns=(r"^(?:\d+: )?\[  FAILED  \] (?P<test>[\w/]+\.[\w/]+)(?:$|,| \()",),
        matches=("[  FAILED  ] Cart.AddsAnItem (0 ms)",),
        ignores=("[  FAILED  ] 1 test, listed below:",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "ctest",
        patterns=(
            r"^\d+/\d+ Test +#\d+: (?P<test>.+?) \.*(?:\*\*\*|Subprocess aborted|Child aborted)(?:Failed"
            r"|Exception|Timeout|Not Run|\*)",
            r"^\d+ - (?P<test>.+) \((?:Failed|SEGFAULT|Timeout|Subprocess aborted|ILLEGAL|Not Run)\)",
        ),
        matches=("2/9 Test #2: cart .........***Failed    0.01 sec", "2 - cart (Failed)"),
        ignores=("2/9 Test #2: errors .........   Passed    0.01 sec",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="ctest --output-on-failure -R {test}",
    ),
    Rule(
        "xctest",
        patterns=(
            rf"^{PLACE}: error: (?P<test>-\[[^\]]+\]|\w+\.test\w+) : (?P<message>.*)",
            rf"^(?:{CROSS} )?(?P<test>test\w+), (?P<message>.*(?:fail|crash).*)",
            rf"^{CROSS} Test (?P<test>.+) recorded an issue at {PLACE}: (?P<message>.*)",
        ),
        matches=(
            "/shop/CartTests.swift:9: error: -[Shop.CartTests testTotal] : XCTAssertEqual failed",
            '✗ testTotal, XCTAssertEqual failed: ("3") is not equal to ("4")',
            "✘ Test total() recorded an issue at CartTests.swift:9:5: Expectation failed",
        ),
        ignores=("Test Case '-[Shop.CartTests testError]' passed (0.001 seconds).",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    # Bazel, Meson and Automake name only the program that failed.
    Rule(
        "test-target",
        patterns=(
            r"^(?P<test>@?//\S+) +(?:FAILED|TIMEOUT) in ",
            r"^\d+/\d+ (?P<test>\S.*?) +(?:FAIL|TIMEOUT|ERROR) +[\d.]+ ?s",
            r"^FAIL: (?P<test>[\w/-]+(?:\.(?:sh|test|py|pl))?)(?: \(exit: \d+\))?$",
        ),
        matches=(
            "//cart:cart_test     FAILED in 0.4s",
            "2/9 shop:cart     FAIL     0.02s   exit status 1",
            "FAIL: tests/cart",
        ),
        ignores=("//cart:error_test     PASSED in 0.4s",),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "make",
        patterns=(
            r"^\S*make(?:\.exe)?(?:\[\d+\])?: (?:\*\*\* (?:\[.*\] Error|Waiting for)|Target .* not remade"
            r"|Leaving|Entering)",
            r"^(?:\S+:\d+: recipe for target|ninja: build stopped|compilation terminated"
            r"|-- Configuring incomplete)",
            r"^(?:collect2(?:\.exe)?: error: ld returned|\S+: error: linker command failed"
            r"|cc1\w*: \w+ warnings being treated)",
            r"^(?:tar: (?:Exiting with failure|Error is not recoverable|Child returned)|rake aborted!"
            r"|\[!\] Error building|error: failed to push some refs|\*\* \w+ FAILED \*\*)",
            r"^(?:Target //\S+ failed to build|Errors while running CTest)",
        ),
        matches=(
            "make[1]: *** [Makefile:9: build] Error 2",
            "ninja: build stopped: subcommand failed.",
            "collect2: error: ld returned 1 exit status",
            "tar: Exiting with failure status due to previous errors",
            "Target //cart:cart failed to build",
        ),
        ignores=("make: *** No rule to make target 'cart'.  Stop.",),
        role=Role.WRAPPER,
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
        "compiler-header",
        patterns=(
            rf"^{PLACE}(?:-\d+)?: [Ee]rror:(?: \[[^\]]*\])*$",
            rf"^(?:-- (?:\[E\d+\] )?[\w ]*Error: {PLACE}|== Compilation error in file )",
        ),
        matches=(
            "src/Cart.hs:3:9: error: [GHC-83865]",
            "[error] -- [E007] Type Mismatch Error: /shop/Cart.scala:3:9",
        ),
        ignores=("src/Cart.hs:3:9: warning: [GHC-40910]",),
        category=Category.BUILD,
        message=MessagePlace.BELOW,
    ),
    # The format of gcc, which clang, javac, swiftc, nvcc and many others share.
    Rule(
        "compiler",
        patterns=(
            rf"^{PLACE}: (?:fatal |internal compiler )?[Ee]rror: \S",
            rf"^(?:❌|\[x\]) +{PLACE}: ",
            r"^❌  (?:error|ld): \S",
            r"^(?:cc1\w*|gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?(?:-\d+)?|<unknown>:0): (?:fatal )?error: ",
        ),
        matches=(
            "src/cart.cc:3:9: error: 'total' was not declared in this scope",
            "❌  error: No signing profile for Cart",
            "❌  /shop/Cart.swift:3:9: cannot find 'total' in scope",
            "cc1plus: error: unrecognized command-line option '-Wcart'",
        ),
        ignores=("src/cart.cc:3:9: warning: unused variable 'error'",),
        category=Category.BUILD,
    ),
    Rule(
        "linker",
        patterns=(
            r"(?:undefined reference to \W|multiple definition of \W|error: (?:undefined|duplicate) symbol"
            r"|ld(?:\.\w+)?: (?:cannot find|library \S* ?not found))",
        ),
        matches=("cart.c:(.text+0x9): undefined reference to `total'",),
        ignores=("Linking CXX executable cart",),
        category=Category.BUILD,
    ),
    Rule(
        "apple-linker",
        patterns=(r"^Undefined symbols for architecture",),
        matches=("Undefined symbols for architecture arm64:",),
        ignores=("Stripping symbols for architecture arm64",),
        category=Category.BUILD,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "cmake",
        patterns=(r"^CMake Error(?: at (?P<file>\S+):(?P<line>\d+) \(\w+\)| in \S+)?:$",),
        matches=("CMake Error at CMakeLists.txt:3 (find_package):",),
        ignores=("CMake Warning at CMakeLists.txt:3 (message):",),
        category=Category.BUILD,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "build-system",
        patterns=(
            r"^(?:CMake Error: |ninja: error: |(?:\S*/)?meson\.build:\d+:\d+: ERROR: |\S+:\d+: \*\*\* )",
        ),
        matches=("ninja: error: 'cart.cc', needed by 'cart.o', missing and no known rule to make it",),
        ignores=("ninja: no work to do.",),
        category=Category.BUILD,
    ),
    Rule(
        "bazel",
        patterns=(r"^ERROR: (?P<file>\S+(?:BUILD|\.bazel|\.bzl|WORKSPACE)):(?P<line>\d+):\d+: ",),
        matches=("ERROR: /shop/cart/BUILD:3:11: no such package 'tax'",),
        ignores=("INFO: Analyzed 3 targets",),
        category=Category.BUILD,
        weight=LIKELY,
        summary=True,
    ),
    Rule(
        "failed-target",
        patterns=(
            r"^(?:FAILED: (?:\[code=\d+\] )?\S+(?: \S+)?$|> Task \S+ FAILED"
            r"|error: failed to run custom build command|error: linking with)",
        ),
        matches=("FAILED: CMakeFiles/cart.dir/cart.cc.o",),
        ignores=("> Task :cart:test",),
        category=Category.BUILD,
        weight=WEAK,
        generic=True,
    ),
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
)
