"""Compilers, linkers, bundlers and build systems."""

from whyred.category import Category
from whyred.diagnosis.rule import FILE, LIKELY, PLACE, WEAK, MessagePlace, Rule

RULES = (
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
        "msvc",
        patterns=(
            rf"^{FILE}\((?P<line>\d+)(?:,\d+)*\) ?: (?:fatal )?error\b",
            r": (?:fatal )?error (?:LNK|CS|C|NETSDK)\d{4}",
        ),
        matches=(
            "D:\\shop\\cart.cpp(3,9): error C2065: 'total': undeclared identifier",
            "cart.obj : error LNK2019: unresolved external symbol total",
        ),
        ignores=("cart.cpp(3,9): warning C4101: unreferenced local variable",),
        category=Category.BUILD,
    ),
    Rule(
        "msbuild",
        patterns=(r": error MSB\d{4}",),
        matches=("MSBUILD : error MSB1009: Project file does not exist.",),
        ignores=("MSBuild version 17.8",),
        category=Category.BUILD,
        weight=LIKELY,
        summary=True,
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
        "rustc",
        patterns=(r"^error\[E\d{4}\]: ",),
        matches=("error[E0425]: cannot find value `total` in this scope",),
        ignores=("warning[E0170]: pattern binding is named the same as a variant",),
        category=Category.BUILD,
        reproduce="cargo build",
    ),
    Rule(
        "go-build",
        patterns=(r"^(?:vet: )?(?P<file>\S+\.go):(?P<line>\d+):\d+: \S",),
        matches=("cart/cart.go:9:2: undefined: total",),
        ignores=("cart_test.go:9: got 3, want 4",),
        category=Category.BUILD,
        reproduce="go vet ./...",
    ),
    Rule(
        "jvm-compiler",
        patterns=(
            r"^(?P<file>\S+\.(?:java|kt|groovy)): ?[\[(](?P<line>\d+), ?\d+[\])]:? \S",
            r"^e: (?:file://)?(?P<file>\S+\.kts?):(?: \()?(?P<line>\d+)",
            r"^(?P<file>\S+\.(?:scala|sbt)):(?P<line>\d+):(?:\d+:)? \S",
        ),
        matches=(
            "[ERROR] /shop/Cart.java:[3,9] cannot find symbol",
            "e: file:///shop/Cart.kt:3:9 Unresolved reference 'total'.",
            "[error] /shop/Cart.scala:3:9: not found: value total",
        ),
        ignores=("w: file:///shop/Cart.kt:3:9 Variable 'error' is never used",),
        category=Category.BUILD,
    ),
    Rule(
        "other-compiler",
        patterns=(
            r"^(?:\*\* \((?:Compile|Syntax|TokenMissing)Error\)|(?:PHP )?Parse error: |error • )",
            r"^(?P<file>\S+\.(?:[eh]rl|pyx|proto)):(?P<line>\d+):(?:\d+:)? [^W]",
            r"^(?:! (?:LaTeX Error|Undefined control sequence|Package \w+ Error)|configure: error: )",
        ),
        matches=(
            "** (CompileError) lib/cart.ex:3: undefined function total/0",
            "src/cart.erl:3: function total/0 undefined",
            "configure: error: libcart was not found",
        ),
        ignores=("src/cart.erl:3: Warning: variable 'Total' is unused",),
        category=Category.BUILD,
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
        "docs",
        patterns=(
            r"^(?P<file>\S+\.(?:rst|md|txt|ipynb|py))(?::docstring of \S+?)?:(?P<line>\d+): (?:ERROR|SEVERE"
            r"|CRITICAL): ",
        ),
        matches=('docs/cart.rst:3: ERROR: Unknown directive type "cart".',),
        ignores=("build succeeded.",),
        category=Category.BUILD,
    ),
    Rule(
        "docs-header",
        patterns=(
            r"^(?:Warning, treated as error|(?:Extension|Configuration|Theme"
            r"|Sphinx) error(?: \(\S+\))?)[:!]$",
        ),
        matches=("Warning, treated as error:",),
        ignores=("Running Sphinx v8.0",),
        category=Category.BUILD,
        weight=LIKELY,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "strict-build",
        patterns=(
            r"(?:with warnings treated as errors|build finished with problems"
            r"|Aborted with \d+ warnings in strict mode|warnings found and -Werror specified"
            r"|Failing due to -Werror|No warnings can be incurred under)",
        ),
        matches=("build finished with problems, 1 warning (with warnings treated as errors).",),
        ignores=("build succeeded, 1 warning.",),
        category=Category.BUILD,
        message=MessagePlace.WARNING,
    ),
    Rule(
        "ended-by-warnings",
        patterns=(r"(?:[Ff]ailed due to|completed with) warnings",),
        matches=("Compilation failed due to warnings", "The extraction completed with warnings"),
        ignores=("Compiled with warnings.",),
        weight=WEAK,
        message=MessagePlace.WARNING,
    ),
    Rule(
        "docker",
        patterns=(
            r"^(?:ERROR: |Error: buildx failed with: ERROR: )?failed to (?:solve|build|compute cache key):"
            r"|^(?:COPY|ADD) failed: ",
        ),
        matches=('ERROR: failed to solve: failed to compute cache key: "/cart": not found',),
        ignores=("#4 DONE 0.1s",),
        category=Category.BUILD,
        weight=LIKELY,
        summary=True,
    ),
    Rule(
        "gradle",
        patterns=(
            r"^(?:Execution failed for task '|\* What went wrong:|A problem occurred (?:evaluating"
            r"|configuring)|> A failure occurred while executing )",
        ),
        matches=("Execution failed for task ':cart:checkFormat'.",),
        ignores=("> Task :cart:compileJava",),
        weight=LIKELY,
        summary=True,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "maven",
        patterns=(r"^Failed to execute goal ",),
        matches=(
            "[ERROR] Failed to execute goal org.example:cart-plugin:1.0:check (default) on project shop: 2 "
            "violations",
        ),
        ignores=("[INFO] Executing goal check",),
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
)
