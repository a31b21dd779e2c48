"""Shell scripts, git, and missing commands, files, settings and permissions."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    LAST_RESORT,
    LIKELY,
    WEAK,
    MessagePlace,
    Precedence,
    Role,
    Rule,
    Trait,
)

RULES = (
    # Not noise like the rest of a `set -x` trace: what follows it is the script's clean-up.
    Rule(
        "traced-exit",
        patterns=(r"^\++ exit [1-9]",),
        matches=("+ exit 1",),
        ignores=("+ exit 0",),
        role=Role.WRAPPER,
        precedence=Precedence.NOISE,
        traits={Trait.SCRIPT_EXITS},
    ),
    Rule(
        "log-dump",
        patterns=(
            r"^\W*(?:Dumping|Printing|Gathering|Showing) (?:[\w-]+ ){0,3}logs\b",
            r"^[-=#*]+ ?(?i:diagnostics|debug info\w*|(?:container|server|pod) logs) ?[-=#*:]*$",
        ),
        matches=(
            "Dumping the server logs",
            "=== Printing logs ===",
            "Gathering logs",
            "Showing pod logs",
            "--- diagnostics ---",
        ),
        ignores=("Dumping the database",),
        role=Role.DETAIL,
        precedence=Precedence.NOISE,
        traits={Trait.LOG_DUMP},
    ),
    Rule(
        "exit-code",
        patterns=(
            r"^(?:Error: )?(?:Process completed with exit code|The process '.*' failed with exit code"
            r"|Exited with code)",
            r"""^(?:The command ["'].*(?:exited with|returned a non-zero|failed \d times|\\$)"""
            r"|Done\. Your build exited|Your build has been stopped)",
            r"^(?:(?i:error)[: ] *)?(?:exit status|[Ee]xit code:?|[Ee]xit(?:ed|ing) with (?:exit )?(?:code"
            r"|status):?) \d+\.?$",
            r"(?i)(?:failed|exited|exiting process|exit|returned|finished|terminated|completed"
            r"|ended)(?: process)? with (?:an? )?(?:non-?zero|exit |error |return |status )*(?:code|status"
            r"|value)[: =]*-?(?:\d\d?|[12]\d\d)\b",
            r"(?i)(?:non-?zero (?:exit|return|status)|did not (?:complete|exit|run) successfully"
            r"|didn't exit successfully|exited \(\d+\)$)",
            r"^(?:\w*Error: |error |ERROR: )?(?:Command failed|Job failed(?:$|: (?:exit|command term"
            r"|\w+ed$))|InvocationError"
            r'|script ".*" exited)',
            r"^(?:\S+: (?:exit \d+ \(|FAIL code \d|commands failed)|ERROR: +\S+: commands failed"
            r"|evaluation failed :\(|nox > (?:Command|Session|\*) .*failed)",
            r"^(?:task: Failed to run task|error: [Rr]ecipe .* failed|Child_process exited with error"
            r"|Final attempt failed)",
            r"^(?:\[\w+:error\]|[\w ]+ error:) exit status \d",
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
            "user command error: exit status 1",
        ),
        ignores=("exit status unknown",),
        role=Role.WRAPPER,
        traits={Trait.NAMES_TASK, Trait.ENDS_COMMAND},
    ),
    Rule(
        "missing-command",
        patterns=(
            r"^(?:\S*sh:|\S+: \d+:) \S+: not found$",
            r"(?:: command not found|Command not found: |executable file not found in)",
            r"(?:is not recognized as (?:an internal|the name|a name)|Unable to locate executable file"
            r"|is currently not installed|spawn \S+ ENOENT)",
            r"(?i)(?:missing script:|no rule to make target|no targets specified and no makefile"
            r"|no rakefile found|don't know how to build task)",
            r"""(?:error: no such (?:sub)?command|Command "[^"]+" not found|Task '[^']+' not found in"""
            r"|Failed to spawn: )",
            r"is not installed for the toolchain|Could not find task `|go: no such tool ",
        ),
        matches=(
            "/bin/sh: 1: cmake: not found",
            "./build.sh: line 3: cmake: command not found",
            "Command not found: cmake",
            "'make' is not recognized as an internal or external command,",
            'npm error Missing script: "test"',
            "error: no such command: `nextest`",
            "error: 'cargo-clippy' is not installed for the toolchain 'stable'",
        ),
        ignores=("/bin/sh: 1: cmake: found",),
        category=Category.CONFIG,
        weight=LIKELY,
        traits={Trait.FOLLOW_ON},
    ),
    Rule(
        "not-authorised",
        patterns=(
            r"(?i)resource not accessible by|bad credentials|authentication (?:failed|required)"
            r"|is not authorized to perform|permission to \S+ denied",
            r"(?i)could not read username for|permission denied \(publickey"
            r"|access (?:to the resource )?(?:is )?denied|username and password required",
            r"(?i)credentials could not be loaded|unable to locate credentials|40[13][ :(,-]*(?:unauthorized"
            r"|forbidden)|ENEEDAUTH\b|denied: permission|returned error: 40[13]\b",
            r"(?i)(?:status|status code|HTTP):? 40[13]\b|incorrect username or password"
            r"|insufficient permissions? "
            r"|invalid (?:api[ _-]?key|token|credentials)|unauthorized: |token (?:has|is) (?:expired"
            r"|invalid)",
        ),
        matches=(
            "curl: (22) The requested URL returned error: 401",
            "HttpError: Resource not accessible by integration",
            "fatal: could not read Username for 'https://example.com': terminal prompts disabled",
            'Unable to locate credentials. You can configure credentials by running "aws configure".',
            "The release failed with status: 403",
            "unauthorized: the token was revoked",
        ),
        ignores=("The release ended with status: 201",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "refused-request",
        patterns=(
            r"^(?:GraphQL: \S|(?:gh: .*\()?HTTP 4(?:04|09|22)\b)|^(?:Unhandled error: )?HttpError: \S",
        ),
        matches=(
            "GraphQL: Could not resolve to a Repository",
            "HTTP 422: Validation Failed",
            "##[error]Unhandled error: HttpError: Not Found",
        ),
        ignores=("HTTP 202: Validation Queued", "HTTP 200: OK"),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "missing-setting",
        patterns=(
            r"""_[A-Z]+[`'"]? (?:environment variable |secret |env var )?(?:is not set|not set|must be set"""
            r"|is required|is missing|is empty)",
            r"set the \w+ environment variable|necessary to set a \w+ environment",
            r": unbound variable$",
        ),
        matches=(
            "Error: DEPLOY_TOKEN is not set",
            "gh: To use GitHub CLI in a GitHub Actions workflow, set the GH_TOKEN environment variable.",
            "./deploy.sh: line 4: REGION: unbound variable",
        ),
        ignores=("DEPLOY_TOKEN is set",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "shell-syntax",
        patterns=(
            r"(?:syntax error near unexpected token|unexpected EOF while looking for|: bad substitution"
            r"|: bad interpreter|syntax error: unexpected end)",
        ),
        matches=("./build.sh: line 9: syntax error near unexpected token `fi'",),
        ignores=("./build.sh: line 9: no syntax error near the token `fi'",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "usage",
        patterns=(r"^(?:Usage: \S|(?:Usage|Synopsis|USAGE):$)",),
        matches=("Usage: cart [options]", "Synopsis:"),
        ignores=("Usage of cart [3 GB]",),
        category=Category.CONFIG,
        weight=WEAK,
        message=MessagePlace.PRECEDING,
    ),
    Rule(
        "wrong-usage",
        patterns=(
            r"^\W*(?:\S+: )?(?i:(?:error:? )?(?:unrecognized (?:arguments?|option)|no such option"
            r"|unknown (?:or unexpected )?(?:option|flag|command|argument)|unexpected argument"
            r"|invalid option|could not find an option))",
            r"^ERROR: (?:file or directory not found|not found): |^No tests? (?:files )?found",
        ),
        matches=(
            "pytest: error: unrecognized arguments: --cov",
            "ERROR: file or directory not found: tests/unit",
        ),
        ignores=("pytest: recognized arguments: --cov",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "missing-file",
        patterns=(
            r": (?:No such file or directory|Permission denied|Not a directory|Is a directory)$",
            r"(?:ENOENT: no such file or directory|EACCES: permission denied|can't open file '"
            r"|Could not open requirements file)",
            r"(?:go\.mod file not found in|could not find `Cargo\.toml` in|there is no POM in this directory"
            r"|No pubspec\.yaml file found)",
        ),
        matches=(
            "cp: cannot stat 'dist/cart.js': No such file or directory",
            "Error: ENOENT: no such file or directory, open 'package.json'",
            "go: go.mod file not found in current directory or any parent directory",
        ),
        ignores=(
            "cp: 'dist/cart.js': No such file or directory yet, so it is made",
            "cart.c:1:10: fatal error: cart.h: No such file or directory",
        ),
        category=Category.CONFIG,
        weight=LIKELY,
        traits={Trait.FOLLOW_ON},
    ),
    # `git commit` fails with this, and `git status` does not.
    Rule(
        "nothing-to-commit",
        patterns=(r"^nothing (?:added )?to commit\b",),
        matches=("nothing to commit, working tree clean",),
        ignores=("something to commit, working tree not clean",),
        category=Category.CONFIG,
        weight=LAST_RESORT,
    ),
    Rule(
        "git",
        patterns=(
            r"^fatal: \S",
            r"^(?:CONFLICT \(|! \[(?:remote )?rejected\]|error: pathspec|remote: error: )",
            r"error: (?:cannot (?:rebase|pull)|Your local changes to|src refspec |GH\d{3}: )",
        ),
        matches=(
            "fatal: couldn't find remote ref refs/heads/cart",
            "CONFLICT (content): Merge conflict in cart.py",
            "error: cannot rebase: You have unstaged changes.",
        ),
        ignores=("Auto-merging (content): no conflict in cart.py",),
        category=Category.CONFIG,
        weight=LIKELY,
        traits={Trait.FOLLOW_ON},
    ),
)
