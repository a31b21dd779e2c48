"""A job's annotations, and the warnings among them."""

from collections import Counter
from collections.abc import Iterable

from whyred.diagnosis.result import Annotation
from whyred.ports.ci import Ci
from whyred.ports.refusals import Refused
from whyred.telemetry import logger

_MOST_WARNINGS = 5
_WARNING_CHARACTERS = 300


def fetch_annotations(job_id: int, ci: Ci) -> tuple[Annotation, ...]:
    try:
        return ci.annotations(job_id)
    except Refused as refusal:
        logger.warning("no annotations", job_id=job_id, reason=str(refusal))
        return ()


def count_warnings(annotations: Iterable[Annotation]) -> dict[str, int]:
    warnings = Counter(
        " ".join(annotation.message.split())[:_WARNING_CHARACTERS]
        for annotation in annotations
        if annotation.level == "warning" and annotation.message
    )
    return dict(warnings.most_common(_MOST_WARNINGS))
