"""Recognises a job that only sums up other jobs, and prints nothing when one of them failed."""

from whyred.category import Category
from whyred.diagnosis.evidence import OTHER_JOBS_RESULT
from whyred.diagnosis.failures import one_line
from whyred.diagnosis.layout import Step
from whyred.diagnosis.result import Failure
from whyred.diagnosis.signature import line_signature


def gate_failure(step: Step) -> Failure | None:
    for offset, text in enumerate(step.command.split("\n")):
        if step.exited and step.service == "github" and OTHER_JOBS_RESULT.found_in(text):
            line, number = one_line(text), step.first_line + offset
            return Failure(
                Category.CONFIG,
                line,
                number,
                line_signature(line),
                rule="gate-job",
                generic=True,
                consequence=True,
                excerpt=(number, number),
                excerpt_lines=(line,),
            )
    return None
