"""A job's annotations, redacted."""

from collections import Counter
from collections.abc import Iterable

from whyred.diagnosis.result import Annotation
from whyred.logs.redaction import plain_text
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import Refused
from whyred.telemetry import logger

_MOST_ANNOTATIONS = 50
_MESSAGE_CHARACTERS = 1500
_MOST_WARNINGS = 5
_WARNING_CHARACTERS = 300


def fetch_annotations(job_id: int, workspace: Workspace) -> tuple[Annotation, ...]:
    try:
        listed = workspace.github.annotations(job_id)
    except Refused as refusal:
        logger.warning("no annotations", job_id=job_id, reason=str(refusal))
        return ()
    failures_first = sorted(listed, key=lambda entry: entry.get("annotation_level") != "failure")
    return tuple(
        Annotation(
            level=entry.get("annotation_level") or "notice",
            message=plain_text(entry.get("message") or "", _MESSAGE_CHARACTERS),
            title=plain_text(entry.get("title") or "", _WARNING_CHARACTERS),
            path=plain_text(entry.get("path") or "", _WARNING_CHARACTERS),
            line=entry.get("start_line"),
        )
        for entry in failures_first[:_MOST_ANNOTATIONS]
    )


def count_warnings(annotations: Iterable[Annotation]) -> dict[str, int]:
    warnings = Counter(
        " ".join(annotation.message.split())[:_WARNING_CHARACTERS]
        for annotation in annotations
        if annotation.level == "warning" and annotation.message
    )
    return dict(warnings.most_common(_MOST_WARNINGS))
