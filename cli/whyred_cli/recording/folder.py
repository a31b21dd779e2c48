"""The files of a recording. Deliveries are read at once, everything else on demand."""

import gzip
import json
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from whyred.adapters.github.payloads import Json, field
from whyred.errors import BadInput
from whyred_cli.recording.deliveries import Delivery, read_deliveries
from whyred_cli.recording.manifest import (
    StandingError,
    TrialRow,
    check_version,
    read_errors,
    read_trials,
    read_writers,
)


@dataclass(frozen=True)
class Recording:
    folder: Path
    deliveries: list[Delivery]
    repositories: dict[str, Json]  # by last full name, each as its last delivery describes it
    writers: frozenset[str]
    errors: tuple[StandingError, ...] = ()
    trials: tuple[TrialRow, ...] = ()
    last_names: dict[str, str] = dataclass_field(default_factory=dict)  # by each name, in lower case
    last_names_by_id: dict[str, str] = dataclass_field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path | str) -> "Recording":
        folder = Path(folder)
        if folder.name == "deliveries.jsonl" and folder.is_file():
            folder = folder.parent
        if not folder.is_dir():
            raise BadInput(f"{folder} is not a folder; a recording is one with a deliveries.jsonl")
        path = folder / "recording.json"
        manifest = read_json(path, dict) if path.exists() else {}
        check_version(manifest, path)
        writers, errors = read_writers(manifest, path), read_errors(manifest, path)
        if not (folder / "deliveries.jsonl").is_file():
            unfinished = "; run `whyred record` again to finish it" if (folder / ".progress").is_dir() else ""
            raise BadInput(f"{folder} has no deliveries.jsonl{unfinished}")
        deliveries = read_deliveries(folder / "deliveries.jsonl")
        trials = read_trials(path, deliveries) if (path := folder / "trials.jsonl").is_file() else ()
        repositories, by_name, by_id = _group_by_repository(deliveries)
        return cls(folder, deliveries, repositories, writers, errors, trials, by_name, by_id)

    def last_name(self, delivery: Delivery) -> str:
        """Return what the delivery's repository is called at the end. Another may have taken its old name."""
        name = repository_name(delivery) or ""
        return self.last_names_by_id.get(_stated_id(delivery)) or self.last_names.get(name.lower(), name)

    def has_log(self, job_id: int) -> bool:
        return bool(self._file(f"logs/{job_id}.log") or self._file(f"logs/{job_id}.log.gz"))

    def log(self, job_id: int) -> BufferedIOBase | None:
        if path := self._file(f"logs/{job_id}.log"):
            return path.open("rb")
        return gzip.open(path) if (path := self._file(f"logs/{job_id}.log.gz")) else None

    def annotations(self, job_id: int) -> list[Json]:
        path = self._file(f"annotations/{job_id}.json")
        return read_json(path, list) if path else []

    def commit(self, sha: str) -> Json | None:
        path = self._file(f"commits/{sha}.json")
        return read_json(path, dict) if path else None

    def pulls(self, repository: str) -> dict[int, Json]:
        found = {}
        for folder in ("pulls", f"repositories/{repository}/pulls"):
            for path in sorted((self.folder / folder).glob("*.json")):
                if path.stem.isdecimal() and self._holds(path):
                    pull = read_json(path, dict)
                    base = field(pull, "base", "repo", "full_name") or repository
                    if len(self.repositories) == 1 or base.lower() == repository.lower():
                        found[int(path.stem)] = pull
        return found

    def content(self, repository: str, path: str) -> Path | None:
        """Return where a file or folder of the default branch is kept, if the recording has it."""
        for folder in (f"repositories/{repository}/contents", "contents"):
            if ".." not in path.split("/") and self._holds(found := self.folder / f"{folder}/{path}"):
                return found
        return None

    def content_paths(self, repository: str) -> set[str]:
        roots = (self.folder / f"repositories/{repository}/contents", self.folder / "contents")
        return {
            path.relative_to(root).as_posix() for root in roots for path in root.rglob("*") if path.is_file()
        }

    def tree(self, repository: str) -> Json | None:
        """Return the default branch's tree, as it was when the recording was made."""
        path = self._file(f"repositories/{repository}/tree.json") or self._file("tree.json")
        return read_json(path, dict) if path else None

    def artifacts(self, run_id: int) -> list[Path]:
        return sorted(filter(self._holds, (self.folder / f"artifacts/{run_id}").glob("*.zip")))

    def _file(self, name: str) -> Path | None:
        path = self.folder / name
        return path if self._holds(path) and path.is_file() else None

    def _holds(self, path: Path) -> bool:
        # Recordings get passed around; a link in one must not expose the reader's own files.
        try:
            return path.exists() and path.resolve().is_relative_to(self.folder.resolve())
        except (OSError, ValueError):
            return False


def repository_name(delivery: Delivery) -> str | None:
    name = field(delivery.payload, "repository", "full_name")
    return name if isinstance(name, str) and "/" in name else None


def read_json(path: Path, kind: type) -> Any:
    try:
        body = json.loads(path.read_bytes())  # from bytes, it detects a BOM and UTF-16
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: not JSON") from error
    if not isinstance(body, kind):
        raise BadInput(f"{path}: expected {'a list' if kind is list else 'an object'}")
    return body


def _stated_id(delivery: Delivery) -> str:
    """A hand-written payload may have none."""
    stated = field(delivery.payload, "repository", "id")
    return "" if stated is None else repr(stated)


def _group_by_repository(
    deliveries: list[Delivery],
) -> tuple[dict[str, Json], dict[str, str], dict[str, str]]:
    """Return the repositories by their last names, and the last name for each lower-case name and each id.

    A repository keeps its id when it is renamed. Names are ordered by their first delivery, since a
    late webhook may still carry an old one.
    """
    named = [(name.lower(), delivery) for delivery in deliveries if (name := repository_name(delivery))]
    ids = {name: id_ for name, delivery in named if (id_ := _stated_id(delivery))}
    bodies = {
        (_stated_id(each) or ids.get(name, name), name): each.payload["repository"] for name, each in named
    }
    last = {id_: body for (id_, _), body in bodies.items()}
    by_name = {name: last[id_]["full_name"] for id_, name in bodies}
    by_id = {id_: body["full_name"] for id_, body in last.items()}
    return {body["full_name"]: body for body in last.values()}, by_name, by_id
