"""Records commits and pull requests, and works out the pushes, of which GitHub keeps no list."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from whyred.adapters.github.payloads import MERGE_QUEUE, Json, field
from whyred_cli.recording.folder import read_json
from whyred_cli.recording.runs import RecordedAttempt, is_on_branch
from whyred_cli.recording.session import PROGRESS, Session, cleaned

NO_COMMIT = "0" * 40
COMMITS_PER_PUSH = 2048  # as many as a push's webhook lists
DETAILED_PER_PUSH = 100
EARLIER_COMMITS = 100


@dataclass(frozen=True)
class RecordedPush:
    run: Json  # the first that it started
    before: str
    forced: bool
    commits: list[Json]


def record_pushes(
    session: Session, attempts: list[RecordedAttempt], default_branch: str
) -> list[RecordedPush]:
    """Work out the pushes to the default branch, and to other branches on which something failed."""
    on_branch = [attempt for attempt in attempts if is_on_branch(attempt.run)]
    wanted = {default_branch, *(attempt.run["head_branch"] for attempt in on_branch if attempt.has_trouble)}
    firsts = [attempt.run for attempt in on_branch if attempt.run.get("run_attempt", 1) == 1]
    moves = _moves([run for run in firsts if run["head_branch"] in wanted])
    pushes = session.each("Pushes", moves, lambda move: _push(session, *move))
    on_default = {
        commit["sha"]: push.run["head_branch"] == default_branch
        for push in sorted(pushes, key=lambda push: push.run["head_branch"] == default_branch)
        for commit in push.commits[-DETAILED_PER_PUSH:]
    }
    session.each("Commits", list(on_default.items()), lambda entry: _record_commit(session, *entry))
    if first := next(
        (push.run["head_sha"] for push in pushes if push.run["head_branch"] == default_branch), None
    ):
        # Pull requests and other branches part from the default one somewhere before the recording starts.
        fetch = partial(session.repository.commits, first, EARLIER_COMMITS)
        _keep_summaries(session, session.kept(f"{PROGRESS}/before/{first}.json", "commits", fetch) or [])
    return pushes


def record_pull_requests(session: Session, attempts: list[RecordedAttempt]) -> None:
    """Record the pull requests with a failure, and the commits from each failed one back to its base."""
    by_head: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
    for run in (attempt.run for attempt in attempts if attempt.has_trouble):
        if run["event"].startswith(("pull_request", "merge_group")) or run.get("pull_requests"):
            by_head[field(run, "head_repository", "full_name") or "", run["head_branch"] or ""].append(run)
    session.each("Pull requests", list(by_head.items()), lambda entry: _record_pull(session, *entry))


def _moves(runs: list[Json]) -> list[tuple[str | None, Json]]:
    """Return each run that shows its branch at a new commit, with the commit that it was at before."""
    heads: dict[str, str] = {}
    seen: set[tuple[str, str]] = set()
    started_by_push: set[tuple[str, str, int]] = set()
    moves: list[tuple[str | None, Json]] = []
    for run in runs:
        branch, sha = run["head_branch"], run["head_sha"]
        # A late run on an older commit moves nothing. The same workflow pushed twice means a reset.
        is_reset = run["event"] == "push" and (branch, sha, run["workflow_id"]) in started_by_push
        if sha != heads.get(branch) and ((branch, sha) not in seen or is_reset):
            moves.append((heads.get(branch), run))
            heads[branch] = sha
        seen.add((branch, sha))
        if run["event"] == "push":
            started_by_push.add((branch, sha, run["workflow_id"]))
    return moves


def _push(session: Session, before: str | None, run: Json) -> RecordedPush:
    after = run["head_sha"]
    if before and (comparison := _compare(session, before, after)):
        return RecordedPush(run, before, comparison["status"] != "ahead", comparison["commits"])
    # The first push, or one whose predecessor GitHub no longer has.
    commit = _record_commit(session, after, with_pull=False)
    parent = next((parent["sha"] for parent in (commit or {}).get("parents", [])), NO_COMMIT)
    return RecordedPush(run, before or parent, before is not None, [commit] if commit else [])


def _compare(session: Session, base: str, head: str) -> Json | None:
    def fetch() -> Json:
        whole = session.repository.compare(base, head, COMMITS_PER_PUSH)
        return {key: whole[key] for key in ("status", "commits", "merge_base_commit")}

    comparison: Json | None = session.kept(f"{PROGRESS}/compared/{base}-{head}.json", "commits", fetch)
    if comparison:
        _keep_summaries(session, [comparison["merge_base_commit"], *comparison["commits"]])
    return comparison


def _keep_summaries(session: Session, commits: list[Json]) -> None:
    """Store commits that are listed without their files, since they still give their parents."""
    for commit in commits:
        with session.lock:
            if not (session.folder / (name := f"commits/{commit['sha']}.json")).exists():
                session.write_json(name, commit)


def _record_commit(session: Session, sha: str, with_pull: bool) -> Json | None:
    path = session.folder / (name := f"commits/{sha}.json")
    commit: Json | None = read_json(path, dict) if path.exists() else None
    if not commit or "files" not in commit:
        commit = cleaned(session.if_allowed("commits", partial(session.repository.commit, sha))) or commit
        if commit:
            with session.lock:
                session.write_json(name, commit)
    if with_pull:
        fetch = partial(session.repository.pulls_for_commit, sha)
        for pull in session.kept(f"{PROGRESS}/merged/{sha}.json", "pull requests", fetch) or []:
            if pull.get("merged_at") or pull.get("merge_commit_sha") == sha:
                session.write_json(f"pulls/{pull['number']}.json", pull)
    return commit


def _record_pull(session: Session, head: tuple[str, str], runs: list[Json]) -> None:
    source, branch = head
    pulls: list[Json] = []
    if queued := MERGE_QUEUE.fullmatch(branch):
        number = int(queued["number"])
        pulls = session.if_allowed("pull requests", lambda: [session.repository.pull(number)]) or []
    elif source:  # GitHub lists no pull request on a fork's run, nor on any run once it is merged
        fetch = partial(session.repository.pulls_for_head, source.partition("/")[0], branch)
        pulls = session.if_allowed("pull requests", fetch) or []
    for pull in pulls:
        session.write_json(f"pulls/{pull['number']}.json", cleaned(pull))
    for run in runs:
        sha = run["head_sha"]
        listed = [pull for pull in [*(run.get("pull_requests") or []), *pulls] if pull]
        nearest = max(listed, key=lambda pull: pull["head"]["sha"] == sha, default=None)
        if base := queued["sha"] if queued else field(nearest, "base", "sha"):
            _compare(session, base, sha)
