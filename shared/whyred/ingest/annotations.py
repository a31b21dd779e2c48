"""Counts the warnings among a job's annotations."""

from collections import Counter
from collections.abc import Iterable

from whyred.diagnosis.result import Annotation

_MOST_WARNINGS = 5
_WARNING_CHARACTERS = 300


def count_warnings(annotations: Iterable[Annotation]) -> dict[str, int]:
    warnings = Counter(
        " ".join(annotation.message.split())[:_WARNING_CHARACTERS]
        for annotation in annotations
        if annotation.level == "warning" and annotation.message
    )
    return dict(warnings.most_common(_MOST_WARNINGS))
