"""A step's output as the ranking sees it: its lines, its hits, and the landmarks among them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property

from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.purpose import Purpose, purpose_of
from whyred.diagnosis.rule import Role, Trait
from whyred.diagnosis.scanning import Hit, scan_warnings
from whyred.diagnosis.tools.runner_output import RunnerOutput
from whyred.logs.lines import Lines

Landmark = Role | Trait


class ScannedStep:
    def __init__(
        self, lines: Lines, hits: list[Hit], user_rules: UserRules | None, command: str = "", job: str = ""
    ) -> None:
        self.lines, self.hits, self.user_rules = lines, hits, user_rules
        self.report = RunnerOutput(lines, hits)
        self.command, self._job = command, job
        self._landmarks: defaultdict[Landmark, list[int]] = defaultdict(list)
        for at, _, rule, _ in hits:
            if rule:
                self._landmarks[rule.role].append(at)
                for trait in rule.traits:
                    self._landmarks[trait].append(at)

    @cached_property
    def purpose(self) -> Purpose:
        return purpose_of(self.command, self._job, self.hits)

    @cached_property
    def warnings(self) -> list[Hit]:
        return scan_warnings(self.lines)

    def all(self, landmark: Landmark) -> list[int]:
        """The indexes of the lines whose rule has this role or trait."""
        return self._landmarks[landmark]

    def after(self, landmark: Landmark, at: int) -> int | None:
        found = self._landmarks[landmark]
        position = bisect_right(found, at)
        return found[position] if position < len(found) else None

    def before(self, landmark: Landmark, at: int) -> int | None:
        found = self._landmarks[landmark]
        position = bisect_left(found, at)
        return found[position - 1] if position else None

    def between(self, one: int, other: int, *landmarks: Landmark) -> bool:
        start, stop = (one, other) if one < other else (other, one)
        for landmark in landmarks:
            found = self._landmarks[landmark]
            if found and bisect_right(found, start) < bisect_left(found, stop):
                return True
        return False

    def in_finished_test_run(self, at: int) -> bool:
        start = self.before(Role.TESTS_START, at)
        end = None if start is None else self.after(Role.TESTS_END, start)
        return end is not None and end > at
