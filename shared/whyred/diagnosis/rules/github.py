"""What GitHub and other CI services say when they stop a job. In order: the first match wins."""

from whyred.category import Category
from whyred.diagnosis.rule import CERTAIN, LAST_RESORT, Rule

RULES = (
    Rule(
        "no-runner",
        r"^The job (?:has exceeded the maximum execution time while awaiting a runner|was not acquired by Runner)",
        (
            "The job was not acquired by Runner of type hosted even after multiple attempts",
            "The job has exceeded the maximum execution time while awaiting a runner for 24h0m0s",
        ),
        ("The job has exceeded the maximum execution time of 5m0s",),
        Category.INFRA,
        weight=CERTAIN,
    ),
    Rule(
        "job-timeout",
        r"^(?:The job (?:running on (?:runner|agent) .* )?(?:has exceeded the maximum execution time of|ran longer than the maximum time)|The job exceeded the maximum time limit|No output has been received in the last|Too long with no output|ERROR: Job failed: execution took longer than|Build timed out \(after|Timeout has been exceeded$)",
        (
            "The job has exceeded the maximum execution time of 15m0s",
            "The job running on runner big-7 has exceeded the maximum execution time of 360 minutes.",
            "Too long with no output (exceeded 10m0s): context deadline exceeded",
        ),
        ("Waiting for the job, maximum execution time 5m",),
        Category.TIMEOUT,
        weight=CERTAIN,
        generic=True,
    ),
    Rule(
        "step-timeout",
        r"^The action (?:'.*' )?has timed out",
        ("The action 'Test' has timed out after 10 minutes.", "The action has timed out."),
        ("The request has timed out",),
        Category.TIMEOUT,
        weight=CERTAIN,
        generic=True,
    ),
    Rule(
        "lost-runner",
        r"^(?:The (?:hosted|self-hosted) runner.* (?:lost communication with the server|encountered an error while running your job)|.*runner.* lost communication with the server|The runner has received a shutdown signal|ERROR: Job failed \(system failure\)|GitHub Actions has encountered an internal error)",
        (
            "The self-hosted runner: big-7 lost communication with the server. Verify the machine is running.",
            "The runner has received a shutdown signal. This can happen when the runner service is stopped.",
        ),
        ("client lost communication with the server",),
        Category.INFRA,
        weight=CERTAIN,
    ),
    Rule(
        "billing",
        r"^The job was not started because",
        ("The job was not started because recent account payments have failed.",),
        ("The job was started",),
        Category.INFRA,
        weight=CERTAIN,
    ),
    Rule(
        "cancelled-on-purpose",
        r"^(?:The (?:strategy configuration|job) was canceled because|Canceling since a higher priority waiting request|The run was canceled by)",
        (
            'The strategy configuration was canceled because "test.linux" failed',
            "Canceling since a higher priority waiting request for 'ci-main' exists",
            "The run was canceled by @octocat.",
        ),
        ("The order was canceled by the customer",),
        Category.CANCELLED,
        weight=CERTAIN,
        generic=True,
        consequence=True,
    ),
    Rule(
        "interrupted",
        r"^(?:Error: )?The operation was canceled\.$",
        ("The operation was canceled.",),
        ("TaskCanceledException: The operation was canceled.",),
        Category.CANCELLED,
        weight=LAST_RESORT,
        generic=True,
    ),
)
