"""The parts of GitHub's JSON that a made-up history is built from."""

import zlib


def user(login):
    return {"login": login, "id": zlib.crc32(login.encode()), "type": "Bot" if "[bot]" in login else "User"}


def repository(full_name, default_branch="main", *, fork=False):
    owner, name = full_name.split("/")
    return {
        "id": zlib.crc32(full_name.encode()),
        "name": name,
        "full_name": full_name,
        "private": False,
        "owner": user(owner),
        "fork": fork,
        "default_branch": default_branch,
        "html_url": f"https://github.com/{full_name}",
        "url": f"https://api.github.com/repos/{full_name}",
    }


def commit(repo, sha, parents, message, change, author, date):
    who = {"name": author, "email": f"{author}@example.com", "date": date}
    counts = {path: (diff.count("\n+"), diff.count("\n-")) for path, diff in change.items()}
    return {
        "sha": sha,
        "url": f"{repo['url']}/commits/{sha}",
        "html_url": f"{repo['html_url']}/commit/{sha}",
        "author": user(author),
        "committer": user(author),
        "parents": [{"sha": parent} for parent in parents],
        "commit": {"message": message, "author": who, "committer": who, "tree": {"sha": sha[::-1]}},
        "files": [
            {"filename": path, "status": "modified", "patch": change[path]}
            | {"additions": added, "deletions": removed, "changes": added + removed}
            for path, (added, removed) in counts.items()
        ],
    }


def run(repo, run_id, workflow, head, head_commit):
    url = f"{repo['url']}/actions/runs/{run_id}"
    described = ("id", "tree_id", "message", "timestamp", "author", "committer")
    return {
        "id": run_id,
        "node_id": f"WFR_{run_id}",
        "display_title": head_commit["message"],
        "workflow_id": workflow.id,
        "path": workflow.path,
        "run_attempt": 1,
        "head_branch": head["ref"],
        "head_sha": head["sha"],
        "head_commit": {key: head_commit[key] for key in described},
        "repository": repo,
        "head_repository": head["repo"],
        "actor": user(head_commit["author"]["username"]),
        "triggering_actor": user(head_commit["author"]["username"]),
        "check_suite_id": run_id,
        "check_suite_url": f"{repo['url']}/check-suites/{run_id}",
        "url": url,
        "html_url": f"{repo['html_url']}/actions/runs/{run_id}",
        "workflow_url": f"{repo['url']}/actions/workflows/{workflow.id}",
        **{f"{part}_url": f"{url}/{part}" for part in ("jobs", "logs", "artifacts", "cancel", "rerun")},
    }


def job_identity(run, job_id):
    api = run["repository"]["url"]
    return {
        "id": job_id,
        "node_id": f"CR_{job_id}",
        "run_id": run["id"],
        "run_url": run["url"],
        "run_attempt": run["run_attempt"],
        "workflow_name": run["name"],
        "head_sha": run["head_sha"],
        "head_branch": run["head_branch"],
        "url": f"{api}/actions/jobs/{job_id}",
        "check_run_url": f"{api}/check-runs/{job_id}",
        "html_url": f"{run['html_url']}/job/{job_id}",
        "runner_id": 5,
        "runner_name": f"GitHub Actions {job_id % 400}",
        "runner_group_id": 2,
        "runner_group_name": "GitHub Actions",
    }


def annotation(level, message):
    place = {"path": ".github", "start_line": 1, "end_line": 1, "start_column": None, "end_column": None}
    return {
        **place,
        "blob_href": "",
        "annotation_level": level,
        "title": "",
        "message": message,
        "raw_details": "",
    }


def pushed_commit(body):
    author = body["commit"]["author"]
    who = {"name": author["name"], "email": author["email"], "username": author["name"]}
    return {
        "id": body["sha"],
        "tree_id": body["commit"]["tree"]["sha"],
        "distinct": True,
        "message": body["commit"]["message"],
        "timestamp": author["date"],
        "url": body["html_url"],
        "author": who,
        "committer": who,
        "added": [],
        "removed": [],
        "modified": [file["filename"] for file in body["files"]],
    }
