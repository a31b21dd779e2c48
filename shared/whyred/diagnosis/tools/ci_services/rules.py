"""GitHub Actions, Dependabot and other CI services."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    CERTAIN,
    CROSS,
    LAST_RESORT,
    LIKELY,
    WEAK,
    MessagePlace,
    Precedence,
    Role,
    Rule,
    Trait,
)

GATE_JOB = Rule(
    "gate-job",
    patterns=(
        r"(?i)(?:required|needed|dependent|upstream|previous|prerequisite|some|one or more)(?: \w+){0,5}"
        r" jobs? (?:have |has |were )?(?:failed|did not (?:succeed|pass)|cancel)",
    ),
    matches=("Some required jobs failed",),
    ignores=("All required jobs passed",),
    category=Category.CONFIG,
    weight=LIKELY,
    generic=True,
    consequence=True,
)
INTERRUPTED = Rule(
    "interrupted",
    patterns=(r"^(?:Error: )?The operation was canceled\.$",),
    matches=("The operation was canceled.",),
    ignores=("TaskCanceledException: The operation was canceled.",),
    category=Category.CANCELLED,
    weight=LAST_RESORT,
    generic=True,
    precedence=Precedence.PLATFORM,
    traits={Trait.INTERRUPTION},
)
RULES = (
    Rule(
        "no-runner",
        patterns=(
            r"^The job has exceeded the maximum execution time while awaiting a runner",
            r"^The job was not acquired by Runner",
        ),
        matches=(
            "The job has exceeded the maximum execution time while awaiting a runner for 24h0m0s",
            "The job was not acquired by Runner of type hosted even after multiple attempts",
        ),
        ignores=("The job has exceeded the maximum execution time of 5m0s",),
        category=Category.INFRA,
        weight=CERTAIN,
    ),
    Rule(
        "job-timeout",
        patterns=(
            r"^The job (?:running on .* )?(?:has exceeded the maximum execution time of"
            r"|ran longer than the maximum)",
            r"^(?:The job exceeded the maximum time limit|No output has been received in the last)",
            r"^(?:Too long with no output|ERROR: Job failed: execution took longer|Build timed out \(after)",
            r"^(?:Timeout has been exceeded$|Build timed out: |Exceeded maximum job timeout)",
        ),
        matches=(
            "The job has exceeded the maximum execution time of 15m0s",
            "The job running on runner big-7 has exceeded the maximum execution time of 360 minutes.",
            "No output has been received in the last 10m0s",
            "Too long with no output (exceeded 10m0s): context deadline exceeded",
            "Timeout has been exceeded",
        ),
        ignores=("Waiting for the job, maximum execution time 5m",),
        category=Category.TIMEOUT,
        weight=CERTAIN,
        generic=True,
    ),
    Rule(
        "step-timeout",
        patterns=(r"^The action (?:'.*' )?has timed out",),
        matches=("The action 'Test' has timed out after 10 minutes.", "The action has timed out."),
        ignores=("The request has timed out",),
        category=Category.TIMEOUT,
        weight=CERTAIN,
        generic=True,
    ),
    Rule(
        "lost-runner",
        patterns=(
            r"^The (?:[\w-]+ )?runner.* lost communication with the server",
            r"^The runner has received a shutdown signal",
            r"^The hosted runner encountered an error while running your job",
            r"^(?:ERROR: Job failed \(system failure\)|GitHub Actions has encountered an internal error)",
            r"^(?:(?:FATAL: )?Agent went offline during the build|We stopped hearing from agent)",
        ),
        matches=(
            "The self-hosted runner: big-7 lost communication with the server. Verify that it is running.",
            "The runner has received a shutdown signal.",
            "The hosted runner encountered an error while running your job. (Error Type: Disconnect).",
            "ERROR: Job failed (system failure): pod status is failed",
            "FATAL: Agent went offline during the build",
        ),
        ignores=("The worker has received a shutdown signal.", "client lost communication with the server"),
        category=Category.INFRA,
        weight=CERTAIN,
    ),
    Rule(
        "billing",
        patterns=(r"^The job was not started because",),
        matches=("The job was not started because recent account payments have failed.",),
        ignores=("The job was not restarted because recent runs have passed.",),
        category=Category.INFRA,
        weight=CERTAIN,
    ),
    Rule(
        "log-too-long",
        patterns=(r"^The job exceeded the maximum log length",),
        matches=("The job exceeded the maximum log length, and has been terminated.",),
        ignores=("The job stayed within the maximum log length, and has been kept.",),
        category=Category.CONFIG,
        weight=CERTAIN,
    ),
    Rule(
        "cancelled-on-purpose",
        patterns=(
            r"^The (?:strategy configuration|job|run) was canceled (?:because|by)",
            r"^Canceling since a higher priority waiting request",
        ),
        matches=(
            'The strategy configuration was canceled because "test.linux" failed',
            "The run was canceled by @octocat.",
            "Canceling since a higher priority waiting request for 'ci-main' exists",
        ),
        ignores=("The order was canceled by the customer",),
        category=Category.CANCELLED,
        weight=CERTAIN,
        generic=True,
        consequence=True,
    ),
    INTERRUPTED,
    Rule(
        "contribution",
        patterns=(
            rf"^{CROSS} +.* \[(?:subject-|type-e|type-case|header-|body-|footer-|scope-)[a-z-]*\]$",
            r'^(?:No release type found in pull request title|Unknown (?:release type|scope) "'
            r"|Label error\. Requires)",
        ),
        matches=(
            "✖   subject may not be empty [subject-empty]",
            'No release type found in pull request title "Cart".',
        ),
        ignores=("✔   subject is not empty [subject-empty]", "✔   found 0 problems, 0 warnings"),
        category=Category.LINT,
        precedence=Precedence.TEST_REPORT,
    ),
    Rule(
        "ci-service",
        patterns=(
            r"(?i)contact your self[ -]hosted runner administrator|failed to run script step",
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
        ignores=("Finished: SUCCESS",),
        role=Role.WRAPPER,
    ),
    Rule(
        "dependabot",
        patterns=(r"Handled error whilst updating \S+ |ERROR <job_\d+> Error (?:processing|during)",),
        matches=(
            "updater | 2026/01/02 03:04:05 INFO <job_1> Handled error whilst updating cart: unknown_error",
            "updater | 2026/01/02 03:04:05 ERROR <job_1> Error processing cart (Timeout)",
        ),
        ignores=("updater | 2026/01/02 03:04:05 INFO <job_1> Checking if cart needs updating",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "dependabot-results",
        patterns=(r"^Dependabot encountered '\d+' error",),
        matches=("Dependabot encountered '1' error(s) during execution",),
        ignores=("Dependabot encountered an error performing the update",),
        category=Category.DEPENDENCY,
        message=MessagePlace.IN_TABLE,
    ),
    Rule(
        "dependabot-summary",
        patterns=(r"^Dependabot encountered an error",),
        matches=("Dependabot encountered an error performing the update",),
        ignores=("Dependabot encountered no error performing the update", "Dependabot is up to date"),
        category=Category.DEPENDENCY,
        weight=WEAK,
        generic=True,
    ),
    Rule(
        "missing-artifact",
        patterns=(
            r"(?:Unable to (?:download artifact|find any artifacts|find an artifact)"
            r"|Artifact not found for name|no matching workflow run found)",
        ),
        matches=("Unable to download artifact(s): Artifact not found for name: wheels",),
        ignores=("Starting to download artifact(s): Artifact found for name: wheels",),
        category=Category.CONFIG,
        consequence=True,
    ),
    GATE_JOB,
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
        ignores=("Input not required and not supplied: token",),
        category=Category.CONFIG,
    ),
    Rule(
        "artifact-upload",
        patterns=(r"^(?:ERROR: Uploading artifacts .*to coordinator\.\.\. |Failed to CreateArtifact: )",),
        matches=('ERROR: Uploading artifacts as "archive" to coordinator... error  error=timeout',),
        ignores=('Uploading artifacts as "archive" to coordinator... 201 Created',),
        category=Category.INFRA,
        weight=LIKELY,
        precedence=Precedence.FALLBACK,
    ),
)
