"""Recognises a job that only sums up other jobs, and prints nothing when one of them failed."""

from whyred.category import Category
from whyred.diagnosis.failures import one_line
from whyred.diagnosis.layout import Step
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.result import Failure
from whyred.diagnosis.signature import line_signature

# GitHub fills in `${{ needs.test.result }}` before it echoes the script.
_COMPARES_A_RESULT = Pattern(
    r"""(?:^|[\s\["'])(?:failure|cancelled)["']? +(?:==?|!=) +["']?(?:success|failure|cancelled)"""
)


def gate_failure(step: Step) -> Failure | None:
    for offset, text in enumerate(step.command.split("\n")):
        if step.exited and step.service == "github" and _COMPARES_A_RESULT.found_in(text):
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
