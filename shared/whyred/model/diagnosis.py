"""A failed job's evidence and what was read from it."""

from whyred.diagnosis.result import Annotation, FailedStep, Failure
from whyred.model.base import Model
from whyred.model.result import Result
from whyred.model.run import Run


class Evidence(Model):
    """All that `classify` needs, kept so that new rules can be applied to old logs."""

    run: Run
    result: Result
    step: FailedStep | None = None
    annotations: tuple[Annotation, ...] = ()
    log_key: str | None = None  # None: GitHub had no log
    log_cut: bool = False  # only its head and tail were kept


class JobDiagnosis(Model):
    evidence: Evidence
    signature_version: int
    failures: tuple[Failure, ...] = ()
    tests: tuple[str, ...] = ()  # the first few hundred
    test_count: int = 0

    def failure(self, signature: str | None) -> Failure | None:
        return next((failure for failure in self.failures if failure.signature == signature), None)
