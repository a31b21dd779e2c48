"""Lines that only say that something before them failed. They never win."""

from whyred.diagnosis.rule import CROSS, Role, Rule

RULES = (
    Rule(
        "exit-code",
        patterns=(
            r"^(?:Error: )?(?:Process completed with exit code|The process '.*' failed with exit code"
            r"|Exited with code)",
            r"""^(?:The command ["'].*(?:exited with|returned a non-zero|failed \d times)"""
            r"|Done\. Your build exited|Your build has been stopped)",
            r"^(?:(?i:error)[: ] *)?(?:exit status|[Ee]xit code:?|[Ee]xit(?:ed|ing) with (?:exit )?(?:code"
            r"|status):?) \d+\.?$",
            r"(?i)(?:failed|exited|exiting process|exit|returned|finished|terminated|completed"
            r"|ended)(?: process)? with (?:an? )?(?:non-?zero|exit |error |return |status )*(?:code|status"
            r"|value)[: =]*-?(?:\d\d?|[12]\d\d)\b",
            r"(?i)(?:non-?zero (?:exit|return|status)|did not (?:complete|exit|run) successfully"
            r"|didn't exit successfully|exited \(\d+\)$)",
            r"^(?:\w*Error: |error |ERROR: )?(?:Command failed|Job failed|InvocationError"
            r'|script ".*" exited)',
            r"^(?:\S+: (?:exit \d+ \(|FAIL code \d|commands failed)|ERROR: +\S+: commands failed"
            r"|evaluation failed :\(|nox > (?:Command|Session|\*) .*failed)",
            r"^(?:task: Failed to run task|error: [Rr]ecipe .* failed|Child_process exited with error"
            r"|Final attempt failed)",
        ),
        matches=(
            "Process completed with exit code 1.",
            'The command "make" exited with 2.',
            'The command "make" failed 3 times.',
            "exit status 1",
            "The linter exited with status code: 1",
            "RuntimeError: Processes 1 exited with error code 10",
            "subprocess.CalledProcessError: Command 'make' returned non-zero exit status 2.",
            "Error: Command failed: make",
            "py312: exit 1 (2.10 seconds) /shop> pytest",
            'task: Failed to run task "lint": exit status 1',
        ),
        ignores=("The exit code of the cart is wrong",),
        role=Role.WRAPPER,
    ),
    Rule(
        "ci-service",
        patterns=(
            r"(?i)contact your self[ -]hosted runner administrator|ScriptExecutorError"
            r"|failed to run script step",
            r"^(?:Error: )?(?:No files were found with the provided path|Docker (?:build|run) failed"
            r'|Action failed with "The process)',
            r"^(?:Build step '.*' (?:marked|changed) build|Finished: (?:FAILURE|UNSTABLE|ABORTED)"
            r"|ERROR: script returned exit code)",
        ),
        matches=(
            "Executing the custom container implementation failed. Please contact your self hosted runner "
            "administrator.",
            "No files were found with the provided path: out. No artifacts will be uploaded.",
            "Finished: FAILURE",
        ),
        ignores=("The runner administrator is on leave",),
        role=Role.WRAPPER,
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
        "npm",
        patterns=(
            r"^(?:code (?:ELIFECYCLE|\d+)$|errno -?\d+$|Exit status \d|Failed at the "
            r"|This is (?:probably not|most likely))",
            r"^(?:A complete log of this run|Test failed\. +See above|Lifecycle script .* failed"
            r"|command (?:failed$|sh -c))",
            r"^(?:[^\w\s]*ELIFECYCLE|[^\w\s]*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|info Visit https"
            r'|ERROR: ".*" exited with \d)',
            r"^(?:Failed: +\S+#|NX +Running target.* failed|Failed tasks:|Aborted due to warnings)",
            r'^(?:argv "|\S+-debug(?:-\d+)?\.log$|node +v\d|npm +v\d|(?:Linux|Darwin|System) \S+$'
            r"|\S+@\S+ [\w:-]+: `|path /|location /|workspace \S+$|cwd /)",
            r"^(?:not with npm itself|Tell the author that|You can get (?:information on how|their info)"
            r"|npm (?:bugs|owner ls) |Or if that isn't)",
            r"^(?:There is likely additional logging|Please include the following file"
            r"|Make sure you have the latest version of node|If you do, this is)",
        ),
        matches=(
            "npm ERR! code ELIFECYCLE",
            "npm error A complete log of this run can be found in: debug.log",
            "ELIFECYCLE  Command failed.",
            "Failed:    cart#build",
            "npm ERR! cart@1.0.0 test: `jest`",
            "npm ERR! Tell the author that this fails on your system:",
            "npm ERR! There is likely additional logging output above.",
        ),
        ignores=("npm error code ERESOLVE",),
        role=Role.WRAPPER,
    ),
    Rule(
        "jvm-build",
        patterns=(
            r"^(?:BUILD FAIL(?:URE|ED)|FAILURE: Build (?:failed|completed)|COMPILATION ERROR|-> \[Help \d\]"
            r"|\[Help \d\])",
            r"^(?:To see the full stack trace|Re-run Maven|For more information about (?:the|this|an) error"
            r"|After correcting the)",
            r"^(?:> )?(?:Run with --|Get more help at|There (?:are|were) (?:test failures|failing tests)"
            r"|Compilation (?:failed|error)[;.] [Ss]ee)",
            r"\. (?:FAILURE|SKIPPED|SUCCESS)\b",
            r"^(?:Please refer to .* (?:test results|dump files)|\(.*\) Compilation failed)",
        ),
        matches=(
            "[INFO] BUILD FAILURE",
            "[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.",
            "> There were failing tests. See the report at: file:///shop/index.html",
            "[INFO] cart ........ FAILURE [  1.2 s]",
            "[error] (cart / Compile / compileIncremental) Compilation failed",
        ),
        ignores=("Failure to find shop:cart:jar:1.0",),
        role=Role.WRAPPER,
    ),
    Rule(
        "cargo",
        patterns=(
            r"^error: (?:could not (?:compile|document)|aborting due to|build failed"
            r"|(?:doc)?test(?: run)? failed|\d+ targets? failed)",
        ),
        matches=("error: could not compile `cart` (lib) due to 1 previous error",),
        ignores=("error: could not find `Cargo.toml`",),
        role=Role.WRAPPER,
    ),
    Rule(
        "pip-build",
        patterns=(
            r"^(?:error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install)"
            r"|× Encountered error while)",
        ),
        matches=("error: subprocess-exited-with-error",),
        ignores=("error: externally-managed-environment",),
        role=Role.WRAPPER,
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
        ignores=("golangci-lint has version 2.1",),
        role=Role.WRAPPER,
    ),
    Rule(
        "tally",
        patterns=(
            rf"^(?:Found |{CROSS} )?\d+ (?:errors?|problems?|issues?|warnings? and \d+ errors?)(?: generated"
            r"| found)?(?:\.?$|:$| \(| in |\. )",
            r"^(?:\d+ (?:failed|passed)$|\d+ (?:Error|Warning)\(s\)|\d+ files? inspected, "
            r"|\d+ files? would be (?:left|reformatted)|Oh no!\W*$)",
            r"^(?:=+ (?:FAILURES|ERRORS|short test summary info) =+|!+ .* !+|[Ff]ailures:|Failed examples:"
            r"|FAILED TESTS|\d+ failed steps?!?|\d+ valid, \d+ invalid|The following tests FAILED:)$",
        ),
        matches=(
            "Found 2 errors in 1 file (checked 9 source files)",
            "9 files inspected, 2 offenses detected",
            "===== FAILURES =====",
        ),
        ignores=("2 errors were left unhandled by the cart",),
        role=Role.WRAPPER,
    ),
    # A script's own last word, such as "ERROR: Test failed".
    Rule(
        "bare-verdict",
        patterns=(
            r"^(?i)\W*(?:\w*(?:error|exception|fatal)\W+)?(?:(?:the|some|one or more|\d+) )?(?:(?:unit"
            r"|integration|functional|e2e|smoke|all|run|release|docker|docs?|\w+ing) )?(?:tests?|builds?"
            r"|checks?|lint(?:ing|er)?|steps?|job|scripts?|commands?|tasks?|run|ci|compilation"
            r"|install(?:ation)?|deploy(?:ment)?|setup|suite|stage|pipeline|operation|release) (?:has "
            r"|have )?failed(?: after \w+| with errors?(?:: \d+)?|[.,] (?:see|please|check|exiting"
            r"|aborting).*)?\W*$",
            r"^(?i)\W*(?:\w*error:? +(?:[\w./-]+ ){1,3}failed!|error: +(?:[\w./-]+ ){1,2}failed|fail(?:ed"
            r"|ure)?|errors?|aborting|exiting|something went wrong)\W*$",
        ),
        matches=("ERROR: Test failed", "ERROR: Package failed"),
        ignores=("ERROR: the checksum test failed for cart.zip",),
        role=Role.WRAPPER,
    ),
)
