"""The routes for commits, branches and files."""

import base64
import re
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from whyred.clock import timestamp
from whyred_cli.recording import Recording
from whyred_cli.standins.github.answers import ApiRefusal, PagedAnswer, not_found, page_number, user
from whyred_cli.standins.github.history import RecordedHistory
from whyred_cli.standins.server import Json, StandInRequest, StandInResponse

MAX_FILES, FILES_PER_PAGE = 3000, 300
UNPAGED_COMPARISON = 250


class Code:
    def __init__(self, recording: Recording, history: RecordedHistory, repository: Json) -> None:
        self._recording, self._history, self._repository = recording, history, repository
        self._body = lru_cache(maxsize=512)(self._read_body)

    def resolve(self, ref: str, now: datetime) -> str | None:
        """Return the commit that a branch name, or a whole or shortened commit id, refers to."""
        name = ref.removeprefix("refs/").removeprefix("heads/")
        if head := self._history.head_of(self._repository["default_branch"] if ref == "HEAD" else name, now):
            return head
        if not re.fullmatch(r"\w+", ref, re.ASCII):
            return None
        if self._history.exists(ref.lower(), now):
            return ref.lower()
        if not 7 <= len(ref) < 40:
            return None
        found = [sha for sha, at in self._history.known_from.items() if at <= now and sha.startswith(ref)]
        return found[0] if len(found) == 1 else None

    def known_commit(self, ref: str, now: datetime) -> str:
        if (sha := self.resolve(ref, now)) is None:
            raise ApiRefusal(422, f"No commit found for SHA: {ref}")
        return sha

    def commit(self, request: StandInRequest, ref: str) -> PagedAnswer:
        sha = self.known_commit(ref, request.now)
        body = self._body(sha)
        files = (body.get("files") or [])[:MAX_FILES]
        return PagedAnswer(files, "files", around=body, default_size=FILES_PER_PAGE, max_size=FILES_PER_PAGE)

    def commits(self, request: StandInRequest) -> PagedAnswer:
        if (sha := self.resolve(request.query.get("sha", "HEAD"), request.now)) is None:
            raise not_found()
        enough = 100 * page_number(request) + 1  # to fill the page and know of another
        return PagedAnswer(list(islice(self._history.graph.ancestry(sha), enough)), show=self._summary)

    def compare(self, request: StandInRequest, basehead: str) -> PagedAnswer:
        base_ref, dots, head_ref = basehead.partition("...")
        base, head = self.resolve(base_ref, request.now), self.resolve(head_ref, request.now)
        if not dots or base is None or head is None:
            raise not_found()
        ahead, behind, merge_base = self._history.graph.difference(base, head)
        if merge_base is None:
            raise ApiRefusal(404, f"No common ancestor between {base_ref} and {head_ref}.")
        around: Json = {
            "html_url": f"{self._repository['html_url']}/compare/{basehead}",
            "status": ("diverged" if behind else "ahead") if ahead else ("behind" if behind else "identical"),
            "ahead_by": len(ahead),
            "behind_by": behind,
            "total_commits": len(ahead),
            "base_commit": self._summary(base),
            "merge_base_commit": self._summary(merge_base),
        }
        if request.query.get("page", "1") == "1":
            around["files"] = self._changed_files(ahead[-UNPAGED_COMPARISON:])
        shown = ahead if request.query.keys() & {"page", "per_page"} else ahead[-UNPAGED_COMPARISON:]
        return PagedAnswer(shown, "commits", self._summary, around, default_size=UNPAGED_COMPARISON)

    def branch(self, request: StandInRequest, name: str) -> Json:
        if (sha := self._history.head_of(name, request.now)) is None:
            raise ApiRefusal(404, "Branch not found")
        return {"name": name, "commit": self._summary(sha), "protected": False}

    def tree(self, request: StandInRequest, ref: str) -> Json:
        """List a commit's files. Without tree.json only some are known, so the answer says `truncated`."""
        if (sha := self.resolve(ref, request.now)) is None:
            raise not_found()
        recorded = self._recording.tree(self._repository["full_name"])
        files = self._recording.content_paths(self._repository["full_name"])
        files |= {entry["path"] for entry in (recorded or {}).get("tree", []) if entry.get("type") == "blob"}
        ancestors = list(self._history.graph.ancestry(sha))
        later = self._history.known_from.keys() - set(ancestors)
        for other in later if recorded else ():
            files -= {file["filename"] for file in self._files(other) if file.get("status") == "added"}
        for file in (file for ancestor in reversed(ancestors) for file in self._files(ancestor)):
            files.discard(file.get("previous_filename", ""))
            (files.discard if file.get("status") == "removed" else files.add)(file["filename"])
        kinds = {str(parent): "tree" for path in files for parent in PurePosixPath(path).parents[:-1]}
        kinds |= dict.fromkeys(files, "blob")
        shown = sorted(path for path in kinds if "recursive" in request.query or "/" not in path)
        entries = [{"path": path, "type": kinds[path]} for path in shown]
        return {"sha": sha, "tree": entries, "truncated": recorded is None or bool(recorded.get("truncated"))}

    def content(self, request: StandInRequest, path: str) -> StandInResponse | PagedAnswer | Json:
        """Serve a file or folder. A recording has one version of each, which stands for every commit."""
        if "ref" in request.query and self.resolve(request.query["ref"], request.now) is None:
            raise ApiRefusal(404, f"No commit found for the ref {request.query['ref']}")
        if (found := self._recording.content(self._repository["full_name"], path)) is None:
            raise not_found()
        if found.is_dir():
            return PagedAnswer(
                [{"name": each.name, "path": f"{path}/{each.name}"} for each in found.iterdir()]
            )
        data = found.read_bytes()
        if ".raw" in request.headers.get("Accept", ""):
            return StandInResponse(200, data, {"Content-Type": "application/vnd.github.raw+json"})
        encoded = {"encoding": "base64", "content": base64.encodebytes(data).decode()}
        return {"type": "file", "name": found.name, "path": path, "size": len(data), **encoded}

    def _changed_files(self, shas: list[str]) -> list[Json]:
        """Return what the commits changed. Patches to one file are joined, where GitHub would merge them."""
        files: dict[str, Json] = {}
        for file in (file for sha in shas for file in self._files(sha)):
            earlier = files.get(file["filename"], {})
            patch = "\n".join(filter(None, (earlier.get("patch"), file.get("patch"))))
            files[file["filename"]] = {**file, "patch": patch} if patch else file
        return list(files.values())[:FILES_PER_PAGE]

    def _files(self, sha: str) -> list[Json]:
        return self._body(sha).get("files") or []

    def _summary(self, sha: str) -> Json:
        return {key: value for key, value in self._body(sha).items() if key not in ("files", "stats")}

    def _read_body(self, sha: str) -> Json:
        if (recorded := self._recording.commit(sha)) is not None:
            return recorded
        pushed = self._history.described.get(sha, {})
        author = pushed.get("author") or {}
        known = self._history.known_from.get(sha)
        date = pushed.get("timestamp") or (timestamp(known) if known else None)
        who = {"name": author.get("name", ""), "email": author.get("email", ""), "date": date}
        account = user(author["username"]) if author.get("username") else None
        return {
            "sha": sha,
            "html_url": f"{self._repository['html_url']}/commit/{sha}",
            "author": account,
            "committer": account,
            "commit": {"message": pushed.get("message", ""), "author": who, "committer": who},
            "parents": [{"sha": parent} for parent in self._history.graph.parents.get(sha, [])],
            "files": [
                {"filename": name, "status": status, "additions": 0, "deletions": 0, "changes": 0}
                for status in ("added", "removed", "modified")
                for name in pushed.get(status) or []
            ],
        }
