"""What GitHub and other CI services say when they stop a job."""

from whyred.category import Category
from whyred.diagnosis.rule import CERTAIN, LAST_RESORT, Rule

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
        ),
        matches=(
            "The job has exceeded the maximum execution time of 15m0s",
            "The job running on runner big-7 has exceeded the maximum execution time of 360 minutes.",
            "No output has been received in the last 10m0s",
            "Too long with no output (exceeded 10m0s): context deadline exceeded",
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
        ),
        matches=(
            "The self-hosted runner: big-7 lost communication with the server. Verify that it is running.",
            "The runner has received a shutdown signal.",
            "The hosted runner encountered an error while running your job. (Error Type: Disconnect).",
            "ERROR: Job failed (system failure): pod status is failed",
        ),
        ignores=("client lost communication with the server",),
        category=Category.INFRA,
        weight=CERTAIN,
    ),
    Rule(
        "billing",
        patterns=(r"^The job was not started because",),
        matches=("The job was not started because recent account payments have failed.",),
        ignores=("The job was started",),
        category=Category.INFRA,
        weight=CERTAIN,
    ),
    Rule(
        "log-too-long",
        patterns=(r"^The job exceeded the maximum log length",),
        matches=("The job exceeded the maximum log length, and has been terminated.",),
        ignores=("The job printed a long log",),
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
    Rule(
        "interrupted",
        patterns=(r"^(?:Error: )?The operation was canceled\.$",),
        matches=("The operation was canceled.",),
        ignores=("TaskCanceledException: The operation was canceled.",),
        category=Category.CANCELLED,
        weight=LAST_RESORT,
        generic=True,
    ),
)
