"""Have we seen this before, and how did it end?"""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from whyred.errors import BadInput
from whyred.model.base import Model
from whyred.model.incident import Ending
from whyred.model.result import Cause
from whyred.oncall.questions.flakes import MOST_FLAKES
from whyred.oncall.questions.incidents import index_rows
from whyred.oncall.questions.names import MAX_NAME, typed, words_of
from whyred.oncall.questions.reader import Answer, Reader
from whyred.oncall.questions.runs import recent_summaries

MOST_HITS = 200
_MOST_PASTED = 20 * MAX_NAME
_SIMILAR = 0.7  # the share of the words asked for that a loose match has


class SearchHit(Model):
    kind: Literal["incident", "flake", "run"]
    id: str  # an incident's id, a flake's key, or the newest run's id
    cause: Cause
    at: datetime  # when an incident began; when the others were last seen
    branch: str | None = None
    pull: int | None = None
    times: int = 1
    ending: Ending | None = None
    ended_at: datetime | None = None
    fixed_sha: str | None = None


class SearchAnswer(Answer):
    text: str
    exact: bool  # False: nothing has all the words, and these have most
    hits: tuple[SearchHit, ...]  # incidents, then flakes, then other failures; newest first
    total: int


def search(reader: Reader, text: str, *, limit: int = 20) -> SearchAnswer:
    """Looks at the newest incidents and failed runs, and all flakes."""
    if not 1 <= limit <= MOST_HITS:
        raise BadInput(f"A search gives 1 to {MOST_HITS} results, not {limit}")
    if len(text) > _MOST_PASTED:
        raise BadInput(f"The text to search for is longer than {_MOST_PASTED} characters")
    text = typed(text.strip()[:MAX_NAME], "text to search for")
    words = words_of(text)
    if not words:
        raise BadInput("The text to search for has no letter or digit")
    candidates = [(hit, _searchable(hit.cause)) for hit in _candidates(reader)]
    exact = [hit for hit, known in candidates if all(word in known for word in words)]
    hits = exact or _similar(words, candidates)
    return SearchAnswer(
        repository=reader.repository,
        freshness=reader.freshness,
        text=text,
        exact=bool(exact),
        hits=tuple(hits[:limit]),
        total=len(hits),
    )


def _searchable(cause: Cause) -> str:
    return " ".join(
        filter(None, (cause.line, cause.test, cause.message, cause.file, cause.signature))
    ).casefold()


def _similar(words: list[str], candidates: list[tuple[SearchHit, str]]) -> list[SearchHit]:
    """A pasted error differs from the stored one in its times, ports and line numbers."""
    steady = {word for word in words if word.isalpha() and len(word) > 1}
    shared = [(len(steady.intersection(words_of(known))), hit) for hit, known in candidates]
    shared.sort(key=lambda pair: -pair[0])
    return [hit for count, hit in shared if count >= max(2, _SIMILAR * len(steady))]


def _candidates(reader: Reader) -> list[SearchHit]:
    hits = [
        SearchHit(kind="incident", at=row.began_at, **{name: getattr(row, name) for name in _FROM_THE_INDEX})
        for row in index_rows(reader)
    ]
    flakes = sorted(reader.store.flakes().query(limit=MOST_FLAKES), key=lambda flake: flake.last_seen_at)
    hits += [
        SearchHit(kind="flake", id=flake.key, cause=flake.cause, at=flake.last_seen_at, times=flake.pieces)
        for flake in reversed(flakes)
        if flake.is_flaky
    ]
    told = {hit.cause.signature for hit in hits}
    return hits + [hit for hit in _run_failures(reader) if hit.cause.signature not in told]


_FROM_THE_INDEX = ("id", "cause", "branch", "ending", "ended_at", "fixed_sha")


def _run_failures(reader: Reader) -> Iterator[SearchHit]:
    newest: dict[str, SearchHit] = {}
    runs: dict[str, set[int]] = {}
    for summary in recent_summaries(reader):
        run = summary.run
        for found in summary.causes:
            if (signature := found.cause.signature) is None:
                continue
            runs.setdefault(signature, set()).add(run.id)
            if signature not in newest:
                pull = run.pull.number if run.pull else None
                newest[signature] = SearchHit(
                    kind="run",
                    id=str(run.id),
                    cause=found.cause,
                    at=run.created_at,
                    branch=run.branch,
                    pull=pull,
                )
    return (hit.model_copy(update={"times": len(runs[signature])}) for signature, hit in newest.items())
