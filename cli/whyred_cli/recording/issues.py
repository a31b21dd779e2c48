"""Records the issues that switch tests and jobs off, and which of their authors may do so."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import islice

from whyred.adapters.github.payloads import Json, field
from whyred_cli.recording.session import Session, cleaned

SWITCHES = ("DISABLED ", "UNSTABLE ")
MOST_ISSUES_READ = 1000
LIKELY_WRITERS = ("OWNER", "MEMBER", "COLLABORATOR")


def record_switches(session: Session, since: datetime) -> tuple[list[Json], list[str]]:
    """Return the quarantine issues open during the recording, and their authors with write access."""

    def switches(issues: Iterator[Json]) -> list[Json]:
        return [
            i for i in islice(issues, MOST_ISSUES_READ) if i["title"].strip().upper().startswith(SWITCHES)
        ]

    def read(state: str) -> list[Json]:
        listing = partial(session.repository.issues, state=state, since=since if state == "closed" else None)
        return session.if_allowed("issues", lambda: switches(listing())) or []

    still_open, closed = session.each("Issues", ("open", "closed"), read)
    issues: list[Json] = cleaned([*still_open, *closed])
    writers = []
    for login, issue in {
        field(issue, "user", "login"): issue for issue in issues if issue.get("user")
    }.items():
        # Only someone with write access may ask who else has it.
        can_write = session.if_allowed("who has write access", partial(session.repository.can_write, login))
        if can_write or (can_write is None and issue.get("author_association") in LIKELY_WRITERS):
            writers.append(login)
    return issues, sorted(writers)
