"""C, C++ and Swift: compilers, linkers, build systems and test frameworks."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    CROSS,
    FILE,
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
        "boost-test",
        patterns=(rf'^{FILE}\((?P<line>\d+)\): (?:fatal )?error: in "(?P<test>[^"]+)": (?P<message>.*)',),
        matches=('cart_test.cpp(9): error: in "cart/total": check n == 4 has failed',),
        ignores=(
            'cart_test.cpp(9): info: in "cart/total": check n == 4 has passed',
            'cart.cpp(9): error: expected a ";"',
        ),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "googletest",
        patterns=(r"^(?:\d+: )?\[  FAILED  \] (?P<test>[\w/]+\.[\w/]+)(?:$|,| \()",),
        matches=("[  FAILED  ] Cart.AddsAnItem (0 ms)",),
        ignores=("[  SKIPPED ] Cart.AddsAnItem (0 ms)", "[  FAILED  ] 1 test, listed below:"),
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
            rf"^(?:{CROSS} )?(?P<test>test\w+), (?P<message>(?:XCT(?:Assert|Unwrap)|failed(?: -|:) "
            rf"|.*(?:crashed|\) failed|wait failed)).*)",
            rf"^{CROSS} Test (?P<test>.+) recorded an issue at {PLACE}: (?P<message>.*)",
        ),
        matches=(
            "/shop/CartTests.swift:9: error: -[Shop.CartTests testTotal] : XCTAssertEqual failed",
            '✗ testTotal, XCTAssertEqual failed: ("3") is not equal to ("4")',
            "✘ Test total() recorded an issue at CartTests.swift:9:5: Expectation failed",
        ),
        ignores=(
            '✓ testTotal, XCTAssertEqual passed: ("3") is equal to ("3")',
            "Test Case '-[Shop.CartTests testError]' passed (0.001 seconds).",
        ),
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
    # It goes on without its cache.
    Rule(
        "sccache",
        patterns=(r"^(?:storage (?:read|write) check failed: |response: Parts \{ status: )",),
        matches=("storage write check failed: PermissionDenied",),
        ignores=("storage write failed: PermissionDenied",),
        role=Role.NOISE,
    ),
    Rule(
        "make",
        patterns=(
            r"^\S*make(?:\.exe)?(?:\[\d+\])?: (?:\*\*\* (?:\[.*\] Error|Deleting file)|Target .* not remade"
            r"|Leaving|Entering)",
            r"^(?:\S+:\d+: recipe for target|ninja: build stopped|compilation terminated"
            r"|-- Configuring incomplete)",
            r"^(?:collect2(?:\.exe)?: error: ld returned|\S+: error: linker command failed"
            r"|cc1\w*: \w+ warnings being treated)",
            r"^(?:tar: (?:Exiting with failure|Error is not recoverable|Child returned)|rake aborted!"
            r"|\[!\] Error building|error: failed to push some refs|\*\* \w+ FAILED \*\*)",
            r"^(?:Target //\S+ failed to build|Errors while running CTest)",
            r"^(?:ERROR|FAILED): (?:Build did NOT complete|Couldn't start the build)",
        ),
        matches=(
            "make[1]: *** [Makefile:9: build] Error 2",
            "ninja: build stopped: subcommand failed.",
            "collect2: error: ld returned 1 exit status",
            "tar: Exiting with failure status due to previous errors",
            "Target //cart:cart failed to build",
            "ERROR: Build did NOT complete successfully",
        ),
        ignores=("Target //cart:cart up-to-date:",),
        role=Role.WRAPPER,
        traits={Trait.NAMES_TASK, Trait.ENDS_COMMAND},
    ),
    Rule(
        "make-waits",
        patterns=(r"^\S*make(?:\.exe)?(?:\[\d+\])?: \*\*\* Waiting for",),
        matches=("make[1]: *** Waiting for unfinished jobs....",),
        ignores=("make[1]: Waiting for a lock",),
        role=Role.WRAPPER,
        traits={Trait.ENDS_COMMAND, Trait.OTHER_JOBS_FINISH},
    ),
    Rule(
        "missing-library",
        patterns=(
            r"^(?:Could NOT find \w|Could not find a package configuration file"
            r"|The following required packages were not found)",
            r"^(?:Package \S+ was not found in the pkg-config|The system library `\S+` required by"
            r"|The pkg-config command could not be found|Could not find directory of OpenSSL)",
            r'ERROR: Dependency "\S+" not found',
        ),
        matches=(
            "Could NOT find Cart (missing: CART_LIBRARY)",
            "The system library `cart` required by crate `cart-sys` was not found.",
            'meson.build:3:0: ERROR: Dependency "cart" not found, tried pkgconfig',
        ),
        ignores=("-- Could NOT find Cart (missing: CART_LIBRARY)",),
        category=Category.DEPENDENCY,
        weight=LIKELY,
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
        ignores=(
            "cart.cc:3:1: warning: use nullptr [modernize-use-nullptr]",
            "cart.cc:3:1: error: unused variable [-Werror=unused-variable]",
        ),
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
        ignores=(
            "src/cart.cc:3:9: note: 'total' was declared in this scope",
            "src/cart.cc:3:9: warning: unused variable 'error'",
        ),
        category=Category.BUILD,
    ),
    Rule(
        "linker",
        patterns=(
            r"(?:undefined reference to \W|multiple definition of \W|error: (?:undefined|duplicate) symbol"
            r"|ld(?:\.\w+)?: (?:cannot find|library \S* ?not found))",
            r"^(?:\S*/)?(?:ld\.lld|lld-link|wasm-ld|rust-lld): error: ",
        ),
        matches=(
            "cart.c:(.text+0x9): undefined reference to `total'",
            "ld.lld: error: cart.o is incompatible with elf_x86_64",
        ),
        ignores=("cart.c:(.text+0x9): warning: a reference to `total'",),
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
        traits={Trait.CONFIGURES},
    ),
    Rule(
        "build-system",
        patterns=(
            r"^(?:CMake Error: |ninja: error: |(?:\S*/)?meson\.build:\d+:\d+: ERROR: |\S+:\d+: \*\*\* )",
        ),
        matches=("ninja: error: 'cart.cc', needed by 'cart.o', missing and no known rule to make it",),
        ignores=("ninja: warning: 'cart.cc', needed by 'cart.o', has multiple rules to make it",),
        category=Category.BUILD,
        traits={Trait.CONFIGURES},
    ),
    Rule(
        "bazel",
        patterns=(
            r"^ERROR: (?P<file>\S+(?:BUILD|\.bazel|\.bzl|WORKSPACE)):(?P<line>\d+):\d+: ",
            r"^ERROR: (?:no such (?:target|package) |Skipping \W|error loading package|Analysis of target )",
        ),
        matches=(
            "ERROR: /shop/cart/BUILD:3:11: no such package 'tax'",
            "ERROR: no such target '//cart:tax': target 'tax' not declared in package 'cart'",
        ),
        ignores=("DEBUG: /shop/cart/BUILD:3:11: no such package 'tax'",),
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
        ignores=("FAILED: the build of CMakeFiles/cart.dir/cart.cc.o",),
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
        ignores=("==12== 48 bytes in 1 blocks are still reachable in loss record 1 of 2",),
        category=Category.TEST,
        traits={Trait.FAILS_TEST_RUN},
    ),
    # A certificate or key that is missing or refused, which no commit is to blame for.
    Rule(
        "signing",
        patterns=(
            r"""(?:No signing certificate "|No profiles for '|requires a (?:development team"""
            r"""|provisioning profile)"""
            r"|MAC verification failed during PKCS12|errSecInternalComponent)",
            r"(?:Keystore file \S+ not found|[Kk]eystore password was incorrect"
            r"|Failed to read key \S+ from store)",
        ),
        matches=(
            'error: No signing certificate "iOS Distribution" found',
            "> Keystore file '/shop/cart.jks' not found for signing config 'release'.",
        ),
        ignores=('Signing Identity: "iOS Distribution"',),
        category=Category.CONFIG,
        precedence=Precedence.DEPENDENCY,
    ),
)
