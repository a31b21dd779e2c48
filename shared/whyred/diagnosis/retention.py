"""Keeps what matters of a step of any length, in bounded memory."""

from collections import deque
from collections.abc import Iterator

from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.rule import LIKELY, Role
from whyred.diagnosis.scanning import Hit, scan
from whyred.logs.lines import Lines, Passage

# Sizes count a line as LINE_COST more than its bytes, which is about what reading it takes.
LINE_COST = 64
TAIL_SIZE = 6 << 20
SURE_SIZE = 2 << 20
LIKELY_SIZE = 1 << 20
_BEFORE, _AFTER = 25, 40  # lines kept around a hit


class Retained:
    """The tail whole. Of what came before it, the surroundings of the first lines that rules know."""

    def __init__(self, user_rules: UserRules | None, *, sift: bool = True) -> None:
        self.truncated = False
        self._user_rules = user_rules
        self._sifted: list[Passage] = []
        self._sure_room = SURE_SIZE if sift else 0
        self._likely_room = LIKELY_SIZE
        self._tail: deque[Passage] = deque()
        self._tail_size = 0

    def add(self, passage: Passage) -> None:
        self._tail.append(passage)
        self._tail_size += _size(passage)
        while self._tail_size > TAIL_SIZE and len(self._tail) > 1:
            oldest = self._tail.popleft()
            self._tail_size -= _size(oldest)
            if self._sure_room > 0:
                self._sifted += self._sift(oldest)
            else:
                self.truncated = True

    def lines(self) -> Lines:
        return Lines([*self._sifted, *self._tail])

    def ends_with_error(self) -> bool:
        return bool(self._tail) and b"##[error]" in self._tail[-1].data[-400:].rstrip().rpartition(b"\n")[2]

    def _sift(self, passage: Passage) -> Iterator[Passage]:
        lines, done = Lines([passage]), 0
        for hit in scan(lines, self._user_rules, closing=0):
            sure = _is_sure(hit)
            if not sure and not (self._likely_room > 0 and _is_likely(hit)):
                continue
            start, stop = max(done, hit.at - _BEFORE), min(len(lines), hit.at + _AFTER)
            if start < stop:
                window, done = lines.passage(start, stop), stop
                size = _size(window)
                self._sure_room -= size if sure else 0
                self._likely_room -= 0 if sure else size
                yield window


def _size(passage: Passage) -> int:
    return len(passage.data) + LINE_COST * passage.line_count


def _is_sure(hit: Hit) -> bool:
    reports_tests = hit.role in (Role.TEST, Role.DETAIL, Role.TESTS_START, Role.TESTS_END)
    return reports_tests or (hit.rule is not None and hit.role is Role.CAUSE and hit.rule.weight > LIKELY)


def _is_likely(hit: Hit) -> bool:
    return hit.role is Role.CAUSE or hit.line.level in ("annotated", "error")
