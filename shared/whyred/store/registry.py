"""Every partition of the table. A test holds docs/table.md equal to this list.

In a key, `REPO` is `Repository.key`, and each further word stands for a value from the caller.
In a sort key, a name in [brackets] is a number made with `padded`.
"""

from datetime import timedelta
from typing import NamedTuple


class Partition(NamedTuple):
    key: str
    sort_key: str
    days: float | None  # how long an item is kept after its last write; None: for ever
    holds: str

    @property
    def kind(self) -> str:
        return self.key.partition("#")[0]

    @property
    def keep(self) -> timedelta | None:
        return None if self.days is None else timedelta(days=self.days)


RESULT_DAYS, FLAKE_DAYS, INCIDENT_DAYS = 90, 30, 400

# Settings and access
REPOSITORIES = Partition("repositories", "REPO", None, "Each repository heard from, and when last")
REPOSITORY_KEYS = Partition(
    "repository-keys", "repository id", None, "Its REPO, which a rename does not change"
)
CONFIG = Partition("config", "`current`", None, "`whyred.toml`")
TOKENS = Partition("tokens", "name", None, "API tokens' digests")
ENDED_SESSIONS = Partition("ended-sessions", "session digest", 1, "Sessions that were signed out")
SLACK_REQUESTS = Partition(
    "slack-requests", "request id", 1, "Commands and button presses that were answered"
)
BUDGETS = Partition("budgets#REPO", "day#budget", 3, "What was spent of each daily limit")
FAILED_TRIES = Partition("strikes#queue", "message id", 4, "How often a message has failed")

# Commits, runs and results
BRANCHES = Partition("branches#REPO", "branch", None, "Its head, and what force pushes dropped")
COMMITS = Partition("commits#REPO", "sha#branch", INCIDENT_DAYS, "A commit's title, author and `seq`")
HISTORY = Partition("history#REPO#branch", "[seq]", INCIDENT_DAYS, "The same, in order")
RUNS = Partition("runs#REPO", "[run]", RESULT_DAYS, "A run's workflow, event and pull request")
WORKFLOW_NAMES = Partition("workflow-names#REPO", "[workflow id]", 0.25, "Workflows' real names")
ATTEMPTS = Partition("attempts#REPO", "[run]#[attempt]", RESULT_DAYS, "A finished attempt")
WORKFLOW_ATTEMPTS = Partition(
    "workflow#REPO#branch#workflow id",
    "[seq]#[run number]",
    RESULT_DAYS,
    "Each watched run's latest finished attempt",
)
PULL_RUNS = Partition("pull-runs#REPO#number", "[run]", RESULT_DAYS, "A pull request's runs")
RESULTS = Partition(
    "results#REPO#sha", "[run]#[attempt]#[job]", RESULT_DAYS, "Every job's result, without steps"
)
TIMELINE = Partition(
    "timeline#REPO#branch#FAMILY",
    "[seq]#[run number]#[attempt]#[job]",
    RESULT_DAYS,
    "A family's passes and failures, with steps",
)
PULL_TIMELINE = Partition(
    "pull-timeline#REPO#FAMILY", "TIME#job", FLAKE_DAYS, "Its passes and failures on pull requests"
)
UNPLACED = Partition(
    "unplaced#REPO#branch#sha", "[job]", RESULT_DAYS, "Results whose commit has no place on the branch"
)
UNPLACED_ATTEMPTS = Partition(
    "unplaced-attempts#REPO#branch#sha", "[run]#[attempt]", RESULT_DAYS, "Finished attempts of such a commit"
)
WAITING_COMMITS = Partition(
    "waiting-commits#REPO#branch", "sha", RESULT_DAYS, "Commits whose order GitHub has yet to tell"
)
DIAGNOSES = Partition(
    "diagnoses#REPO", "[job]", RESULT_DAYS, "A failed job's causes and excerpts, and its log's key"
)

# Causes that an earlier version of the signatures named
SIGNATURE_UPGRADE = Partition("signature-upgrade#REPO", "version", None, "Whether there are any")
OLD_CAUSES = Partition("old-causes#REPO", "text or FAMILY", None, "Each, by its text and by its jobs")
OLD_SAMPLES = Partition("old-samples#REPO", "[job]", None, "Their logs that were diagnosed again")
CONTINUED_CAUSES = Partition("continued#REPO", "signature", None, "Which of them a new signature continues")

# Incidents
MARKS = Partition("marks#REPO#scope", "kind#name", None, "What `track` has still to derive")
TIMERS = Partition("timers#REPO", "scope", 1, "When a merge queue or the runners are next reviewed")
FAMILIES = Partition("families#REPO#branch", "FAMILY", RESULT_DAYS, "A family's name, renames and removal")
FAMILY_STATES = Partition("family-states#REPO#branch", "FAMILY", RESULT_DAYS, "Its recent spans and streaks")
TROUBLES = Partition(
    "troubles#REPO#branch", "FAMILY", RESULT_DAYS, "Families that are red now, with their streaks"
)
SPANS = Partition(
    "spans#REPO#branch#CAUSE",
    "seq#run number#attempt#FAMILY, padded to 10, 10 and 3 digits",
    RESULT_DAYS,
    "The cause in consecutive results of one family",
)
STARTS = Partition(
    "starts#REPO#branch#seq", "FAMILY", RESULT_DAYS, "The causes that a family first showed on that commit"
)
CAUSES = Partition("causes#REPO#branch", "CAUSE", None, "A cause's episodes that are open or could relapse")
LIVE_INCIDENTS = Partition("live#REPO#branch", "incident id", None, "Incidents that are open or ended lately")
INCIDENTS = Partition("incidents#REPO", "incident id", INCIDENT_DAYS, "Every incident")
INCIDENT_INDEX = Partition(
    "incident-index#REPO", "TIME opened#incident id", INCIDENT_DAYS, "A short row for each, by time"
)

# On-call
HANDLING = Partition(
    "handling#REPO", "incident id", INCIDENT_DAYS, "Who took, snoozed or closed it, and notes"
)
FLAKE_RULINGS = Partition("flake-rulings#REPO", "test or CAUSE", None, "Whether a person called it flaky")
SLACK_PREVIEW = Partition("slack-preview", "[number]", None, "The messages that `whyred try` would have sent")
SLACK_PREVIEW_SIZE = Partition("slack-preview-size", "`all`", None, "How many those are")

# Blame and experiments
DIFFS = Partition("diffs#REPO", "sha", 3, "Suspects' diffs")
FETCHED = Partition(
    "fetched#REPO", "sha#what", 0.25, "A commit's tree, workflow file, owners and pull request"
)
INVESTIGATIONS = Partition("investigations#REPO", "incident id", RESULT_DAYS, "The investigator's findings")
EXPERIMENT_REQUESTS = Partition(
    "experiment-requests#REPO", "incident id", RESULT_DAYS, "Bisections and reverts that people asked for"
)
BISECTIONS = Partition("bisections#REPO", "incident id", INCIDENT_DAYS, "A bisection's state and trials")
UNFINISHED_BISECTIONS = Partition(
    "unfinished-bisections#REPO", "incident id", 30, "Those that are running or have a branch to delete"
)
REVERTS = Partition("reverts#REPO", "sha", INCIDENT_DAYS, "The draft pull request that reverts a commit")
RERUNS = Partition("reruns#REPO", "[run]#[attempt]", 30, "Decisions to run an attempt again")

# Verdicts
SUMMARIES = Partition(
    "summaries#REPO", "[run]#[attempt]", RESULT_DAYS, "A failed attempt's causes and verdicts"
)
PULLS = Partition("pulls#REPO", "[number]", RESULT_DAYS, "The verdicts of a pull request that has failed")
PULL_COMMENTS = Partition(
    "pull-comments#REPO", "[number]", INCIDENT_DAYS, "What a pull request's comment shows"
)
CHANGES = Partition("changes#REPO", "base sha...head sha", 7, "The paths that a range of commits changed")
READ_ATTEMPTS = Partition(
    "read-attempts#REPO", "[run]#[attempt]", 7, "Attempts whose failed jobs have all been read"
)

# The merge queue
QUEUE_RUNS = Partition("queue-runs#REPO#branch", "[run]", RESULT_DAYS, "A run of the queue, and how it ended")
QUEUE_BLOCKAGES = Partition(
    "queue-blockages#REPO#branch", "[first run]", RESULT_DAYS, "The incident of each time that it was blocked"
)

# Runners
RUNNER_JOBS = Partition(
    "runner-jobs#REPO", "labels#TIME#job", 30, "A job that ran on a named machine, or waited long"
)
WAITING_JOBS = Partition("waiting-jobs#REPO", "[run]", 1, "A run's jobs that have no runner yet")
SLOW_POOLS = Partition("slow-pools#REPO", "labels", 30, "The incident of a pool that is slow now")
MACHINE_FAILURES = Partition(
    "machine-failures#REPO", "[job]", 30, "An infrastructure failure on a named machine"
)
BAD_MACHINES = Partition(
    "bad-machines#REPO", "runner#incident id", 2, "A period in which a machine failed every job"
)

# Flakes and quarantines
SIGHTINGS = Partition("sightings#REPO#CAUSE", "[run]", FLAKE_DAYS, "Possible evidence of a flake")
BREAKAGES = Partition(
    "breakages#REPO#CAUSE", "branch", RESULT_DAYS, "When the cause was a real break, and so no evidence"
)
FLAKES = Partition("flakes#REPO", "CAUSE", FLAKE_DAYS, "A flake's rate and cost")
RETRIED_TRACEBACKS = Partition(
    "retried-tracebacks#REPO", "CAUSE", RESULT_DAYS, "The traceback of a test that passed when retried"
)
GREEN_MISSES = Partition(
    "green-misses#REPO#job name", "issue@effect or `reports`", 2, "Green jobs whose logs were read in vain"
)
QUARANTINES = Partition("quarantines#REPO", "[issue]", None, "A `DISABLED` or `UNSTABLE` issue")
QUARANTINE_WATCHES = Partition("quarantine-watches#REPO", "[issue]", None, "The open quarantines, in brief")
QUARANTINE_FILINGS = Partition("quarantine-filings#REPO", "CAUSE", 14, "Issues that whyred is about to file")
QUARANTINE_OUTCOMES = Partition(
    "quarantine-outcomes#REPO", "TIME#job", RESULT_DAYS, "The quarantined tests that a job passed and failed"
)
FLAKY_ISSUES = Partition("flaky-issues#REPO", "[issue]", None, "What a flake's issue shows")

# Alerts
ANNOUNCEMENTS = Partition(
    "announcements#REPO",
    "incident id#channel",
    INCIDENT_DAYS,
    "What each Slack channel was told of it. Without `#channel` in older items",
)
SLACK_POSTS = Partition(
    "slack-posts#channel", "message key", INCIDENT_DAYS, "Each message that was sent, or may have been"
)
SLACK_LOOKUPS = Partition(
    "slack-lookups", "channel", 1, "A channel's id, or how far the search for it has got"
)
FEED_STATES = Partition(
    "feeds#REPO", "incident id#destination", INCIDENT_DAYS, "The last event sent to PagerDuty or a webhook"
)
ESCALATION_CLOCKS = Partition(
    "escalations#REPO", "incident id", INCIDENT_DAYS, "Since when it has waited for someone to take it"
)
ALERT_TIMERS = Partition(
    "alert-timers#REPO", "TIME#subject", RESULT_DAYS, "When a reminder, escalation or batched comment is due"
)
SLACK_PACE = Partition("slack-pace", "channel", 90, "Each channel's recent posts")
STORMS = Partition("storms#channel", "TIME", INCIDENT_DAYS, "Incidents that share one message")
FORGE_POSTS = Partition(
    "github-writes#REPO",
    "post key",
    INCIDENT_DAYS,
    "Each issue and comment that was created, or may have been",
)
BRANCH_ISSUES = Partition("branch-issues#REPO", "branch", None, "Each branch's issue")
BACKFILL = Partition("backfill#REPO", "`hold`", 1, "Until when announcements wait")

# Reconciling
DIRECTORY = Partition(
    "reconcile",
    "`directory`, `deliveries`",
    None,
    "The repositories to reconcile, and the failed deliveries to recover",
)
# A repository that comes back after longer than this starts again as a new installation.
CURSORS = Partition("reconcile#REPO", "`cursor`", 14, "How far reconciling has got")
# GitHub re-runs nothing that is older than 30 days.
VERIFIED_RUNS = Partition("verified#REPO", "[run]", 37, "Runs that were found complete")


def all_partitions() -> list[Partition]:
    return [value for value in globals().values() if isinstance(value, Partition)]
