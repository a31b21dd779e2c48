"""Recognises a job that only sums up other jobs, and prints nothing when one of them failed."""

from whyred.category import Category
from whyred.diagnosis.failures import one_line
from whyred.diagnosis.layout import Step
from whyred.diagnosis.purpose import OTHER_JOBS_RESULT
from whyred.diagnosis.result import Failure
from whyred.diagnosis.signature import line_signature


def gate_failures(step: Step) -> tuple[Failure, ...]:
    script = step.command.split("\n") if step.exited and step.service == "github" else []
    for number, text in enumerate(script, step.first_line):
        if OTHER_JOBS_RESULT.found_in(text):
            line = one_line(text)
            failure = Failure(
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
            return (failure,)
    return ()
