"""Keeps one comment on each failing pull request in step with its verdicts."""

from collections.abc import Iterator, Sequence

from whyred.alerts.service.forge_posts import keep_pull_comment
from whyred.config.schema import Config, RepositorySettings
from whyred.errors import TryLater
from whyred.flakes.quarantine.names import covers
from whyred.model.base import Model
from whyred.model.repository import Repository
from whyred.model.run import Attempt, ListedJob, PullState, RunCause, Verdict
from whyred.ports.ci import Ci
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.store import registry
from whyred.store.partitions import Store, padded
from whyred.verdicts.comment_text import may_be_own, render_comment

_MOST_RUNS = 100


def show_pull(
    number: int, repository: Repository, config: Config, store: Store, ci: Ci, forge: Forge
) -> None:
    state = store.pulls().get(padded(number)) if config.github.pull_comments else None
    if state is None:
        return
    causes = [found for summary in state.summaries for found in summary.causes]
    if not any(may_be_own(found) for found in causes):
        unread = _unread_workflows(state, config.settings_of(repository.name), store, ci)
        state = state.model_copy(update={"running": tuple(sorted({*state.running, *unread}))})
    body = render_comment(
        state, repository, issues=_issues(causes, store), dashboard_url=config.dashboard_url
    )
    keep_pull_comment(store, forge, number, body, may_create=bool(causes))


def _unread_workflows(state: PullState, settings: RepositorySettings, store: Store, ci: Ci) -> Iterator[str]:
    """Yield the workflows with a failed job whose result is still to come. Until then, nobody is cleared."""
    checked = store.open(registry.READ_ATTEMPTS, Model)
    for run in store.pull_runs(state.number).query(descending=True, limit=_MOST_RUNS):
        if run.sha != state.sha or run.workflow in state.running:
            continue
        attempt = next(iter(store.attempts().query(padded(run.id), descending=True, limit=1)), None)
        if attempt is None or not attempt.has_failed or checked.get(key := padded(run.id, attempt.number)):
            continue
        read = {result.name for result in store.results(run.sha).query(padded(run.id))}
        if (jobs := _jobs_of(attempt, ci)) is None:
            continue
        if any(
            job.failed and job.name not in read and not settings.ignores(run.workflow, job.name)
            for job in jobs
        ):
            yield run.workflow
        else:
            checked.put(key, Model())


def _jobs_of(attempt: Attempt, ci: Ci) -> Sequence[ListedJob] | None:
    if attempt.jobs is not None:
        return attempt.jobs
    try:
        return [job.listed for job in ci.jobs(attempt.run.id, attempt.number)]
    except (Refused, TryLater):  # the verdicts that are known do not wait; a later result edits the comment
        return None


def _issues(causes: Sequence[RunCause], store: Store) -> dict[str, int]:
    """Return the open issue of each flaky cause, by its signature."""
    flaky = [found.cause for found in causes if found.verdict is Verdict.FLAKY]
    quarantines = [each for each in store.quarantines().query() if each.is_open] if flaky else []
    return {
        cause.signature: quarantine.issue
        for quarantine in quarantines
        for test in quarantine.tests
        for cause in flaky
        if cause.signature
        and (cause.signature in test.signatures if test.signatures else covers(test.test, cause.test or ""))
    }
