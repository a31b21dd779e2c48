"""Where the lines stand that give a step its structure: verdicts, retries, and runs of tests."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

from whyred.diagnosis.rule import Role
from whyred.diagnosis.scanning import Hit


class Landmarks:
    def __init__(self, hits: list[Hit]) -> None:
        self._at: defaultdict[Role, list[int]] = defaultdict(list)
        for hit in hits:
            if hit.rule:
                self._at[hit.rule.role].append(hit.at)

    def after(self, role: Role, at: int) -> int | None:
        marks = self._at[role]
        position = bisect_right(marks, at)
        return marks[position] if position < len(marks) else None

    def before(self, role: Role, at: int) -> int | None:
        marks = self._at[role]
        position = bisect_left(marks, at)
        return marks[position - 1] if position else None

    def between(self, one: int, other: int, *roles: Role) -> bool:
        start, stop = min(one, other), max(one, other)
        for role in roles:
            marks = self._at[role]
            if bisect_right(marks, start) < bisect_left(marks, stop):
                return True
        return False

    def in_finished_run(self, at: int) -> bool:
        start = self.before(Role.TESTS_START, at)
        end = None if start is None else self.after(Role.TESTS_END, start)
        return end is not None and end > at
