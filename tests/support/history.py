"""Builds a recording of a made-up repository's CI history.

history = History()
history.step({"test": Result()})
history.commit("Round half up", ROUNDING.change)
history.step({"test": failed(ROUNDING)}, times=2)
folder = history.write(tmp_path)
"""

import io
import json
import uuid
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random

from tests.support import history_payloads as payloads
from tests.support.failures import patch
from tests.support.history_jobs import (
    STEPS,
    Result,
    cancelled,
    fail_fast,
    failed,
    play_steps,
    runner_of,
    skipped,
    timed_out,
)
from whyred.clock import timestamp

__all__ = ["CI", "START", "STEPS", "History", "Result", "Workflow"]
__all__ += ["cancelled", "fail_fast", "failed", "skipped", "timed_out", "write_recording"]

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
NO_COMMIT = "0" * 40
CHORES = ("docs/guide.md", "src/widgets/colors.py", "src/widgets/banner.py", "examples/tour.py")


@dataclass(frozen=True)
class Workflow:
    id: int
    name: str
    titled_per_run: bool = False  # `run-name:` makes the name in job and run payloads differ every run

    @property
    def path(self):
        return f".github/workflows/{self.name.lower().replace(' ', '-')}.yml"


CI = Workflow(11, "CI")


class History:
    """With `disorder`, some deliveries come minutes late and some twice.

    `commands` and `output` map a step to its script and to what it prints when it passes.
    Histories that are written together need different seeds.
    """

    def __init__(
        self,
        seed=1,
        *,
        repository="acme/widgets",
        branch="main",
        start=START,
        disorder=False,
        steps=STEPS,
        commands=None,
        output=None,
        authors=tuple(f"dev-{number}" for number in range(1, 10)),
        writers=(),
        installation=1,
    ):
        self.rng, self.now, self.disorder = Random(seed), start, disorder
        self.name, self.repository, self.branch = repository, payloads.repository(repository, branch), branch
        self.steps, self.commands, self.output = steps, commands or {}, output or {}
        self.authors, self.writers, self.installation = authors, list(writers), installation
        self.deliveries, self.files = [], {}
        self.commits, self.pulls, self.issues = {}, {}, {}
        self._run_numbers, self._left_branches = {}, {}
        self._last_id = 7_000_000_000 + seed * 1_000_000_000
        self.head = self.pushed = self._commit("Start", {"README.md": patch("", "Widgets")}, [])

    def wait(self, minutes):
        self.now += timedelta(minutes=minutes)

    def step(self, results, *, workflow=CI, times=1, minutes=30):
        """Pushes, runs and waits. Returns the last commit."""
        for _ in range(times):
            self.push()
            self.run(workflow, results)
            self.wait(minutes)
        return self.head

    def commit(self, message="Tidy up", change=None, *, author=None, pull=None):
        """With no `change` (path -> patch), an unrelated one. It merges the pull request numbered `pull`."""
        filler = "@@ -0,0 +1 @@\n" + "\n".join(f"+row_{n} = {n}" for n in range(self.rng.randint(1, 60)))
        sha = self._commit(message, change or {self.rng.choice(CHORES): filler}, [self.head], author)
        if pull is not None:
            if pull not in self.pulls:
                self.pull_request(pull, title=message, author=self.commits[sha]["author"]["login"])
            closed = dict.fromkeys(("merged_at", "closed_at", "updated_at"), timestamp(self.now))
            self.pulls[pull] |= {"state": "closed", "merged": True, "merge_commit_sha": sha, **closed}
        self.head = sha
        return sha

    def push(self, *, lost=False, forced_onto=None, reset_to=None):
        """Pushes the commits made since the last push, or one unrelated commit.

        `forced_onto` drops what follows that commit and adds a new one; `reset_to` only drops.
        """
        before = self.pushed
        if base := forced_onto or reset_to:
            self.head = self.pushed = base
        if self.head == self.pushed and not reset_to and before != NO_COMMIT:
            self.commit()
        commits, sha = [], self.head
        while sha != self.pushed and before != NO_COMMIT:
            commits.insert(0, payloads.pushed_commit(self.commits[sha]))
            sha = self.commits[sha]["parents"][0]["sha"]
        moved = {"ref": f"refs/heads/{self.branch}", "before": before, "after": self.head, "base_ref": None}
        how = {"created": before == NO_COMMIT, "deleted": False, "forced": bool(base)}
        content = {"commits": commits, "head_commit": payloads.pushed_commit(self.commits[self.head])}
        self.deliver("push", {**moved, **how, **content, "pusher": {"name": "merge-bot"}}, lost=lost)
        self.pushed = self.head
        return self.head

    def switch(self, branch):
        """Goes to another branch. A new one starts at the current commit, and is pushed."""
        self._left_branches[self.branch] = self.head, self.pushed
        self.branch = branch
        self.head, self.pushed = self._left_branches.get(branch, (self.head, NO_COMMIT))
        if self.pushed == NO_COMMIT:
            self.push()

    def pull_request(self, number, *, branch=None, fork=None, title=None, change=None, author=None):
        """Opens one on the current commit or, called again, pushes to it. `fork` is an owner/name."""
        earlier, title = self.pulls.get(number), title or f"Change {number}"
        parent = earlier["head"]["sha"] if earlier else self.head
        sha = self._commit(title, change or {"src/widgets/feature.py": patch("a", "b")}, [parent], author)
        source = payloads.repository(fork, fork=True) if fork else self.repository
        pull = earlier or {
            "id": number,
            "number": number,
            "state": "open",
            "title": title,
            "body": None,
            "url": f"{self.repository['url']}/pulls/{number}",
            "html_url": f"{self.repository['html_url']}/pull/{number}",
            "user": self.commits[sha]["author"],
            "created_at": timestamp(self.now),
            "merged_at": None,
            "merge_commit_sha": None,
            "head": {"ref": branch or f"change-{number}", "repo": source},
            "base": {"ref": self.branch, "sha": self.head, "repo": self.repository},
        }
        self.pulls[number] = {**pull, "head": {**pull["head"], "sha": sha}, "updated_at": timestamp(self.now)}
        return self.pulls[number]

    def run(self, workflow, results, *, event="push", pull=None, lost=False, conclusion=None):
        """`results` maps job names to Results. Returns the attempt: `workflow_run`, `workflow`, `jobs`."""
        head = pull["head"] if pull else {"ref": self.branch, "sha": self.head, "repo": self.repository}
        run = self._new_run(workflow, head, "pull_request" if pull else event)
        if pull and not head["repo"]["fork"]:  # GitHub lists no pull request on a fork's run
            run["pull_requests"] = [{key: pull[key] for key in ("id", "number", "url", "head", "base")}]
        return self._attempt(run, workflow, results, lost=lost, conclusion=conclusion)

    def merge_queue(self, workflow, results, pull, *, behind=None):
        """`behind` is the attempt of the entry before it in the queue."""
        base = behind["workflow_run"]["head_sha"] if behind else self.head
        sha = self._commit(pull["title"], {"src/widgets/feature.py": patch("a", "b")}, [base])
        ref = f"gh-readonly-queue/{self.branch}/pr-{pull['number']}-{base}"
        run = self._new_run(workflow, {"ref": ref, "sha": sha, "repo": self.repository}, "merge_group")
        return self._attempt(run, workflow, results)

    def merge(self, entry):
        """Moves the branch to the commit of a merge queue's attempt."""
        self.head = entry["workflow_run"]["head_sha"]
        self.push()

    def rename(self, full_name):
        self.repository = {**payloads.repository(full_name, self.branch), "id": self.repository["id"]}

    def keep_failing(self, route, status):
        """Every call whose `METHOD /path?query` matches the expression gets the status."""
        errors = json.loads(self.files.get("recording.json", "{}")).get("errors", [])
        errors.append({"match": route, "status": status})
        self.files["recording.json"] = json.dumps({"version": 1, "writers": self.writers, "errors": errors})

    def broken_workflow(self, workflow, *, conclusion="startup_failure", lost=False):
        """A run of a file that GitHub cannot read: it has no jobs, and its path for a name."""
        run = self._new_run(workflow, {"ref": self.branch, "sha": self.head, "repo": self.repository}, "push")
        return self._attempt({**run, "name": workflow.path}, workflow, {}, lost=lost, conclusion=conclusion)

    def rerun(self, previous, results):
        """As on GitHub, the other jobs are copied under new ids, with their old times and no logs."""
        run = {**previous["workflow_run"], "run_attempt": previous["workflow_run"]["run_attempt"] + 1}
        copies = [job for name, job in previous["jobs"].items() if name not in results]
        workflow = Workflow(previous["workflow"]["id"], previous["workflow"]["name"])
        return self._attempt(run, workflow, results, copies)

    def artifact(self, attempt, name, members):
        """`members` maps a path in the archive to its text."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, text in members.items():
                archive.writestr(zipfile.ZipInfo(path), text, zipfile.ZIP_DEFLATED)
        self.files[f"artifacts/{attempt['workflow_run']['id']}/{name}.zip"] = packed.getvalue()

    def file(self, path, text):
        """A file of the default branch, such as .github/CODEOWNERS."""
        self.files[f"contents/{path}"] = text

    def issue(self, number, action="opened", *, by="dev-1", lost=False, **fields):
        """`fields` are the issue's own, such as `title` and `body`; later actions keep the earlier ones."""
        now, link = timestamp(self.now), f"{self.repository['html_url']}/issues/{number}"
        opened = {
            "id": number,
            "number": number,
            "html_url": link,
            "user": payloads.user(by),
            "created_at": now,
        }
        issue = self.issues.get(number) or {**opened, "title": "", "body": None, "labels": []}
        if action in ("opened", "reopened", "closed"):
            closed = action == "closed"
            issue = {**issue, "state": "closed" if closed else "open", "closed_at": now if closed else None}
        self.issues[number] = issue = {**issue, **fields, "updated_at": now}
        self.deliver("issues", {"action": action, "issue": issue, "sender": payloads.user(by)}, lost=lost)
        return issue

    def deliver(self, event, payload, *, at=None, lost=False):
        context = {"repository": self.repository, "installation": {"id": self.installation}}
        payload = {"sender": payloads.user("merge-bot"), **context, **payload}
        delivery = {"guid": str(uuid.UUID(int=self.rng.getrandbits(128))), "event": event, "payload": payload}
        delays = [self.rng.uniform(60, 400) if self.disorder and self.rng.random() < 0.15 else 1]
        delays += [self.rng.uniform(500, 900)] if self.disorder and self.rng.random() < 0.08 else []
        for seconds in delays:
            row = {"at": timestamp((at or self.now) + timedelta(seconds=seconds)), **delivery}
            self.deliveries.append({**row, "lost": True} if lost else row)

    def write(self, folder):
        return write_recording(folder, self)

    def _new_run(self, workflow, head, event):
        number = self._run_numbers[workflow.id] = self._run_numbers.get(workflow.id, 100) + 1
        name = f"{workflow.name} #{number} on {head['sha'][:7]}" if workflow.titled_per_run else workflow.name
        commit = payloads.pushed_commit(self.commits[head["sha"]])
        run = payloads.run(self.repository, self._next_id(), workflow, head, commit)
        started = {"event": event, "created_at": timestamp(self.now), "pull_requests": []}
        return {**run, "name": name, "run_number": number, **started}

    def _attempt(self, run, workflow, results, copies=(), *, lost=False, conclusion=None):
        jobs = {name: self._job(run, name, result) for name, result in results.items()}
        for job in copies:
            identity = payloads.job_identity(run, self._next_id())
            jobs[job["name"]] = {**job, **identity, "created_at": timestamp(self.now)}
        end = self.now
        for name, job in jobs.items():
            ended = max(self.now, datetime.fromisoformat(job["completed_at"]))
            unsent = lost or (name in results and results[name].lost)
            self.deliver("workflow_job", {"action": "completed", "workflow_job": job}, at=ended, lost=unsent)
            end = max(end, ended)
        seen = {job["conclusion"] for job in jobs.values()}
        conclusion = conclusion or next(
            (each for each in ("failure", "cancelled") if each in seen), "success"
        )
        definition = {"id": workflow.id, "name": workflow.name, "path": workflow.path, "state": "active"}
        for action, status, outcome, moment in (
            ("requested", "queued", None, self.now),
            ("completed", "completed", conclusion, end + timedelta(seconds=2)),
        ):
            times = {"run_started_at": timestamp(self.now), "updated_at": timestamp(moment)}
            state = {
                "workflow_run": {**run, "status": status, "conclusion": outcome, **times},
                "workflow": definition,
            }
            self.deliver("workflow_run", {"action": action, **state}, at=moment, lost=lost)
        return {**state, "jobs": jobs}

    def _job(self, run, name, result):
        job_id, start = (
            self._next_id(),
            self.now + timedelta(minutes=result.waits, seconds=self.rng.randint(3, 40)),
        )
        end = start + timedelta(minutes=self.rng.uniform(6, 14) if result.minutes is None else result.minutes)
        steps, log = play_steps(self, name, result, start, end)
        if result.has_log:
            self.files[f"logs/{job_id}.log"] = log
        if result.annotations:
            self.files[f"annotations/{job_id}.json"] = json.dumps(
                [payloads.annotation(*a) for a in result.annotations]
            )
        times = {
            "created_at": timestamp(self.now),
            "started_at": timestamp(start),
            "completed_at": timestamp(end),
        }
        outcome = {"status": "completed", "conclusion": result.conclusion, "steps": steps}
        where = {"labels": [runner_of(name)]}
        if result.runner:
            where = {
                "labels": ["self-hosted", result.runner.rstrip("0123456789-")],
                "runner_name": result.runner,
            }
        return {**payloads.job_identity(run, job_id), "name": name, **where, **times, **outcome}

    def _commit(self, message, change, parents, author=None):
        sha, author = f"{self.rng.getrandbits(160):040x}", author or self.rng.choice(self.authors)
        # Rebased commits keep old dates, so only the parents give the order.
        written = timestamp(self.now - timedelta(hours=self.rng.uniform(0, 72)))
        self.commits[sha] = payloads.commit(self.repository, sha, parents, message, change, author, written)
        return sha

    def _next_id(self):
        self._last_id += self.rng.randint(1, 900)
        return self._last_id


def write_recording(folder, *histories):
    """Writes one or several repositories' histories as one recording, and returns the folder."""
    deliveries = sorted(
        (row for history in histories for row in history.deliveries), key=lambda row: row["at"]
    )
    writers = sorted({login for history in histories for login in history.writers})
    files = {"recording.json": json.dumps({"version": 1, "writers": writers})}
    for history in histories:
        own = f"repositories/{history.name}/" if len(histories) > 1 else ""
        files |= {
            (own if name.startswith("contents/") else "") + name: data for name, data in history.files.items()
        }
        files |= {f"commits/{sha}.json": json.dumps(body) for sha, body in history.commits.items()}
        files |= {f"{own}pulls/{number}.json": json.dumps(body) for number, body in history.pulls.items()}
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    with (folder / "deliveries.jsonl").open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in deliveries)
    return folder
