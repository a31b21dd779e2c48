"""Why a job concluded `cancelled`. GitHub uses that word for timeouts and lost runners too."""

from collections.abc import Sequence

from whyred.category import Category
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.result import Annotation
from whyred.diagnosis.rule import CERTAIN
from whyred.diagnosis.tools.ci_services.rules import RULES

# A job that is cancelled on purpose may lose its runner on the way out.
PRECEDENCE = (Category.TIMEOUT, Category.CANCELLED, Category.INFRA)
VERDICTS = [rule for rule in RULES if rule.weight == CERTAIN]
_MESSAGES = [(Pattern("|".join(rule.patterns)), rule.category) for rule in VERDICTS]


def interruption_category(annotations: Sequence[Annotation]) -> Category | None:
    said = {
        category
        for annotation in annotations
        for pattern, category in _MESSAGES
        if pattern.found_in(annotation.message.strip().encode(errors="replace").decode())
    }
    return next((category for category in PRECEDENCE if category in said), None)
