"""Mistakes in workflows and scripts, and missing secrets, permissions, files and commands."""

from whyred.category import Category
from whyred.diagnosis.rule import LIKELY, WEAK, MessagePlace, Rule

RULES = (
    Rule(
        "missing-artifact",
        patterns=(
            r"(?:Unable to (?:download artifact|find any artifacts|find an artifact)"
            r"|Artifact not found for name|no matching workflow run found)",
        ),
        matches=("Unable to download artifact(s): Artifact not found for name: wheels",),
        ignores=("Artifact wheels was uploaded",),
        category=Category.CONFIG,
        consequence=True,
    ),
    Rule(
        "gate-job",
        patterns=(
            r"(?i)(?:required|needed|dependent|upstream|previous|prerequisite|some"
            r"|one or more)(?: of the)?(?: required| dependent| upstream)?(?: to succeed)? jobs? (?:have "
            r"|has |were )?(?:failed|did not (?:succeed|pass)|cancel)",
        ),
        matches=("Some required jobs failed",),
        ignores=("All required jobs passed",),
        category=Category.CONFIG,
        weight=LIKELY,
        generic=True,
        consequence=True,
    ),
    Rule(
        "workflow",
        patterns=(
            r"^(?:Error: )?(?:Unable to resolve action|Can't find 'action\.ya?ml'"
            r"|Input required and not supplied|The template is not valid)",
            r"(?:Invalid workflow file|Unable to process file command|uses a deprecated version of"
            r"|Unrecognized named-value|is not allowed to be used in)",
            r"(?:with architecture '\w+' was not found|Unable to find \w+ version"
            r"|Dependencies lock file is not found|Some specified paths were not resolved)",
            r"^An error occurred trying to start process",
        ),
        matches=(
            "Input required and not supplied: token",
            "Unable to process file command 'output' successfully.",
            "The version '3.1' with architecture 'x64' was not found for Ubuntu 24.04.",
            "An error occurred trying to start process '/usr/bin/bash' with working directory 'web'.",
        ),
        ignores=("Download action repository 'actions/checkout@v4'",),
        category=Category.CONFIG,
    ),
    Rule(
        "missing-command",
        patterns=(
            r"^(?:\S*sh:|\S+: \d+:) \S+: not found$",
            r"(?:: command not found|executable file not found in)",
            r"(?:is not recognized as (?:an internal|the name|a name)|Unable to locate executable file"
            r"|is currently not installed|spawn \S+ ENOENT)",
            r"(?i)(?:missing script:|no rule to make target|no targets specified and no makefile"
            r"|no rakefile found|don't know how to build task)",
            r"""(?:error: no such (?:sub)?command|Command "[^"]+" not found|Task '[^']+' not found in"""
            r"|Failed to spawn: )",
        ),
        matches=(
            "/bin/sh: 1: cmake: not found",
            "./build.sh: line 3: cmake: command not found",
            "'make' is not recognized as an internal or external command,",
            'npm error Missing script: "test"',
            "error: no such command: `nextest`",
        ),
        ignores=("The command was found in /usr/bin",),
        category=Category.CONFIG,
        weight=LIKELY,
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
        ),
        matches=(
            "curl: (22) The requested URL returned error: 401",
            "HttpError: Resource not accessible by integration",
            "fatal: could not read Username for 'https://example.com': terminal prompts disabled",
            'Unable to locate credentials. You can configure credentials by running "aws configure".',
        ),
        ignores=("Credentials were loaded from the environment",),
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
        ignores=("HTTP 200: OK",),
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
        ignores=("Checking the syntax of build.sh",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "usage",
        patterns=(r"^(?:Usage:(?:$| \S)|(?:Synopsis|USAGE):$)",),
        matches=("Usage: cart [options]", "Synopsis:"),
        ignores=("Disk usage: 3 GB",),
        category=Category.CONFIG,
        weight=WEAK,
        message=MessagePlace.PRECEDING,
    ),
    Rule(
        "wrong-usage",
        patterns=(
            r"^(?i)(?:\S+: )?(?:error: )?(?:unrecognized (?:arguments?|option)|unknown (?:option|flag"
            r"|command|argument)|no such option|unexpected argument|invalid option)",
            r"^ERROR: (?:file or directory not found|not found): |^No tests? (?:files )?found",
        ),
        matches=(
            "pytest: error: unrecognized arguments: --cov",
            "ERROR: file or directory not found: tests/unit",
        ),
        ignores=("Known options are listed below",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "eslint-crash",
        patterns=(r"^ESLint: \d+\.\d+\.\d+$",),
        matches=("ESLint: 9.1.0",),
        ignores=("ESLint: no problems",),
        category=Category.CONFIG,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "missing-file",
        patterns=(
            r": (?:No such file or directory|Permission denied|Not a directory|Is a directory)$",
            r"(?:ENOENT: no such file or directory|EACCES: permission denied|can't open file '"
            r"|Could not open requirements file)",
        ),
        matches=(
            "cp: cannot stat 'dist/cart.js': No such file or directory",
            "Error: ENOENT: no such file or directory, open 'package.json'",
        ),
        ignores=("cart.c:1:10: fatal error: cart.h: No such file or directory",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "git",
        patterns=(
            r"^fatal: \S",
            r"^(?:CONFLICT \(|! \[(?:remote )?rejected\]|error: pathspec|remote: error: )",
        ),
        matches=(
            "fatal: couldn't find remote ref refs/heads/cart",
            "CONFLICT (content): Merge conflict in cart.py",
        ),
        ignores=("Switched to a new branch 'fatal'",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
    Rule(
        "image",
        patterns=(
            r"(?:manifest unknown|manifest for \S+ not found|pull access denied|no matching manifest for"
            r"|failed to resolve source metadata)",
        ),
        matches=("Error response from daemon: manifest for cart:9 not found: manifest unknown",),
        ignores=("Pulling the manifest for cart:9",),
        category=Category.CONFIG,
        weight=LIKELY,
    ),
)
