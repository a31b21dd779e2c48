"""Keeps one comment on each failing pull request in step with its verdicts."""

from collections.abc import Iterator

from whyred.alerts.service.forge_posts import create_comment_once
from whyred.config.schema import Config
from whyred.hashing import short_hash
from whyred.markdown import MARKER
from whyred.model.base import Model
from whyred.model.repository import Repository
from whyred.model.run import PullState, Verdict
from whyred.ports.ci import Ci
from whyred.ports.forge import Forge
from whyred.ports.refusals import NotFound
from whyred.store import registry
from whyred.store.partitions import Store, padded
from whyred.verdicts.comment_text import render_comment

_SUSPECT = (Verdict.NEW, Verdict.UNKNOWN)
_MOST_RUNS = 100


class ShownComment(Model):
    id: int | None = None
    generation: int = 0  # rises when a person deletes the comment
    digest: str | None = None  # of its text; None while a write may or may not have got through


def show_pull(
    number: int, repository: Repository, config: Config, store: Store, ci: Ci, forge: Forge
) -> None:
    if not config.github.pull_comments:
        return
    key = padded(number)
    state = store.pulls().get(key)
    if state is None:
        return
    if not any(entry.verdict in _SUSPECT for summary in state.summaries for entry in summary.causes):
        state = state.model_copy(
            update={"running": tuple(sorted({*state.running, *_unread(state, config, store, ci)}))}
        )
    comments = store.open(registry.PULL_COMMENTS, ShownComment)
    fails = any(summary.causes for summary in state.summaries)
    body = render_comment(
        state,
        repository,
        issues=_issues(store, state),
        dashboard_url=config.dashboard_url,
    )
    digest = short_hash(body, 32)
    earlier = comments.get(key)
    shown = earlier or ShownComment()
    # Whatever is uncertain is settled even if all passes now: an interrupted call may have left a comment.
    is_uncertain = earlier is not None and earlier.digest is None
    if shown.digest == digest or not (fails or shown.id or is_uncertain):
        return
    comments.put(key, shown.model_copy(update={"digest": None}))
    if shown.id is not None and not _edit(forge, number, shown.id, body, look_first=is_uncertain):
        shown, is_uncertain = ShownComment(generation=shown.generation + 1), False
        comments.put(key, shown if fails else shown.model_copy(update={"digest": digest}))
        if not fails:
            return
    if shown.id is None:
        created = create_comment_once(store, forge, f"verdicts#{shown.generation}", number, body)
        shown = shown.model_copy(update={"id": created.number})
        if is_uncertain:
            _edit(forge, number, created.number, body, look_first=True)
    comments.put(key, shown.model_copy(update={"digest": digest}))


def _unread(state: PullState, config: Config, store: Store, ci: Ci) -> Iterator[str]:
    """Workflows with a failed job whose result is still to come. Until it has, nobody is cleared."""
    settings = config.settings_of(store.repository)
    checked = store.open(registry.READ_ATTEMPTS, Model)
    for run in store.pull_runs(state.number).query(descending=True, limit=_MOST_RUNS):
        is_open_question = run.sha == state.sha and run.workflow not in state.running
        attempts = (
            store.attempts().query(padded(run.id), descending=True, limit=1) if is_open_question else []
        )
        if (
            not attempts
            or not attempts[0].has_failed
            or checked.get(key := padded(run.id, attempts[0].number))
        ):
            continue
        read = {result.name for result in store.results(run.sha).query(padded(run.id))}
        try:
            jobs = [job.listed for job in ci.jobs(run.id, attempts[0].number)]
        except NotFound:  # the run was deleted
            continue
        missing = (job.name for job in jobs if job.failed and job.name not in read)
        if any(not settings.ignores(run.workflow, name) for name in missing):
            yield run.workflow
        else:
            checked.put(key, Model())


def _edit(forge: Forge, pull: int, comment_id: int, body: str, *, look_first: bool) -> bool:
    """False if the comment has been deleted."""
    if look_first:
        present = next((c for c in forge.comments(pull) if c.number == comment_id), None)
        if present is None:
            return False
        if present.body.partition(f"\n\n{MARKER}")[0] == body:
            return True
    try:
        forge.update_comment(comment_id, body)
    except NotFound:
        return False
    return True


def _issues(store: Store, state: PullState) -> dict[str, int]:
    if not any(entry.verdict is Verdict.FLAKY for summary in state.summaries for entry in summary.causes):
        return {}
    return {
        signature: quarantine.issue
        for quarantine in store.quarantines().query()
        if quarantine.is_open
        for test in quarantine.tests
        for signature in test.signatures
    }
