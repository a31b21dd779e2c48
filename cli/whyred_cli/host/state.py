"""A state directory: the embedded store, and a note of which command made it."""

import json
import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from whyred.clock import system_clock
from whyred.config import parse_config
from whyred.config.reading import read_config_text
from whyred.errors import BadInput, WhyredError
from whyred.ports.storage import SecretName
from whyred_cli.host.services import BLOBS, DATABASE, EmbeddedServices, SettableClock

VERSION = 1
_NOTE, _NEXT_NOTE, _LOCK, _SESSION_KEY = "state.json", "state.json.next", "host.lock", "session.key"
_STORE = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", f"{DATABASE}-journal")
_OURS = {_NOTE, _NEXT_NOTE, _LOCK, f"{_LOCK}-journal", _SESSION_KEY, BLOBS, *_STORE, ".DS_Store"}

Owner = Literal["replay", "serve"]


class InUse(WhyredError):
    pass


class StateNote(NamedTuple):
    owner: Owner
    clock: datetime | None = None  # where a finished replay stopped; its state is read as of then


def read_note(folder: Path) -> StateNote | None:
    try:
        stored = json.loads((folder / _NOTE).read_bytes())
        if stored["version"] != VERSION:
            raise BadInput(
                f"{folder} has format {stored['version']!r}, and this whyred reads {VERSION}: upgrade"
            )
        return StateNote(
            stored["owner"], datetime.fromisoformat(stored["clock"]) if stored["clock"] else None
        )
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise BadInput(f"cannot read {folder / _NOTE}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise BadInput(f"{folder / _NOTE} is damaged, or is not whyred's") from None


def write_note(folder: Path, note: StateNote) -> None:
    stored = {"version": VERSION, "owner": note.owner, "clock": note.clock and note.clock.isoformat()}
    (folder / _NEXT_NOTE).write_text(json.dumps(stored) + "\n")
    (folder / _NEXT_NOTE).replace(folder / _NOTE)


@contextmanager
def claim(folder: Path, owner: Owner) -> Iterator[None]:
    """Reserve the directory for this command while the block runs. A replay clears an earlier replay's."""
    _check_claim(folder, owner)
    with hosting(folder):
        write_note(folder, StateNote(owner))
        if owner == "replay":
            shutil.rmtree(folder / BLOBS, ignore_errors=True)
            for name in _STORE:
                (folder / name).unlink(missing_ok=True)
        yield


@contextmanager
def hosting(folder: Path) -> Iterator[None]:
    """Hold the lock that lets one process run handlers on a state. Raise `InUse` if another has it."""
    # SQLite's lock works on every system, and ends with its process however that ends.
    with closing(sqlite3.connect(folder / _LOCK, timeout=0.2, isolation_level=None)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise InUse(f"another whyred is running on {folder}") from None
        yield


def open_state(folder: Path) -> EmbeddedServices:
    """Open a state for questions and actions, whether or not a host is running on it."""
    note = read_note(folder)
    if note is None or not (folder / DATABASE).is_file():
        raise BadInput(f"{folder} holds no whyred state; `whyred replay --state` or `whyred serve` makes one")
    if note.owner == "replay" and note.clock is None:
        raise BadInput(f"the replay into {folder} has not finished; wait for it, or run it again")
    services = EmbeddedServices(folder, SettableClock(note.clock) if note.clock else system_clock)
    services.secrets[SecretName.API] = {"session_key": session_key_of(folder)}
    return services


def session_key_of(folder: Path) -> str:
    """Return the key that signs sessions, creating it if needed. Other users of the machine get none."""
    path = folder / _SESSION_KEY
    try:
        if not path.exists() or not path.read_text().strip():
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
                file.write(secrets.token_hex(32))
        return path.read_text().strip()
    except PermissionError:
        return ""


def config_for_state(path: Path) -> str:
    text = read_config_text(path)
    if not parse_config(text, source=str(path)).repositories:
        raise BadInput(f'{path} names no repository: add [[repositories]] with name = "owner/name"')
    return text


def _check_claim(folder: Path, owner: Owner) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir()}
    except OSError as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise BadInput(f"cannot keep a state in {folder}: {reason}") from None
    if not os.access(folder, os.W_OK):
        raise BadInput(f"cannot keep a state in {folder}: it is not writable")
    note = read_note(folder)
    if note and note.owner != owner:
        raise BadInput(
            f"{folder} is the state of `whyred {note.owner}`; give `whyred {owner}` another directory"
        )
    others = sorted(names - (_OURS if note else {_LOCK, _NEXT_NOTE, ".DS_Store", "lost+found"}))
    # `serve` deletes nothing, so its operator may keep files beside its state.
    if others and (note is None or owner == "replay"):
        raise BadInput(f"{folder} holds other files, such as {others[0]}; give an empty or new directory")
