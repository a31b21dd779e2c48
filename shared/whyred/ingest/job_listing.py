"""The jobs that a run had, whatever webhooks came."""

from whyred.adapters.github.messages import name_text
from whyred.adapters.github.payloads import FAILED, Json
from whyred.model.run import ListedJob


def listed_job(job: Json) -> ListedJob:
    conclusion = job["conclusion"]
    return ListedJob(
        name=name_text(job["name"]),
        ran=conclusion not in ("skipped", "cancelled"),
        failed=conclusion in FAILED,
    )
