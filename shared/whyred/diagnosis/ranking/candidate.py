"""A line that may be the cause, before and after it is scored."""

from typing import NamedTuple

from whyred.category import Category
from whyred.diagnosis.ranking.features import DOUBTS, Feature
from whyred.diagnosis.rule import CERTAIN, Role, Rule
from whyred.diagnosis.scanning import Hit
from whyred.diagnosis.tools.runner_output import FailedTest


class Candidate(NamedTuple):
    hit: Hit  # the line that drew attention
    at: int  # the line to report
    last: int  # the last line of the findings that it stands for
    features: frozenset[Feature]
    category: Category = Category.UNKNOWN  # by the line alone
    test: FailedTest | None = None
    followers: tuple[Hit, ...] = ()  # the tool's further findings

    @property
    def rule(self) -> Rule | None:
        """The rule that calls it a cause or a failed test."""
        rule = self.hit.rule
        return rule if rule and (rule.role is Role.CAUSE or self.test) else None

    @property
    def is_certain(self) -> bool:
        """The CI service or the user's own rule says so, and the model has no say."""
        return self.hit.rule is not None and self.hit.rule.weight >= CERTAIN

    @property
    def is_sure(self) -> bool:
        if self.test or self.is_certain:
            return True
        return Feature.SURE_RULE in self.features and DOUBTS.isdisjoint(self.features)

    @property
    def is_credible(self) -> bool:
        """Whether a rule knows it as an error, and nothing speaks against it."""
        return self.is_sure or (Feature.LIKELY_RULE in self.features and DOUBTS.isdisjoint(self.features))


class ScoredCandidate(NamedTuple):
    candidate: Candidate
    score: float
    rejected: str = ""  # why it is not reported
    confidence: float = 0
