"""What goes into a diagnosis besides the log, and what comes out.

Plain dataclasses: `whyred explain` must start without importing pydantic.
"""

from dataclasses import dataclass

from whyred.category import Category


@dataclass(frozen=True, slots=True)
class FailedStep:
    """The step that GitHub's API says failed or was interrupted. Times are ISO 8601, in UTC."""

    name: str
    started_at: str | None = None
    completed_at: str | None = None


@dataclass(frozen=True, slots=True)
class Annotation:
    level: str  # "failure", "warning" or "notice"
    message: str
    title: str = ""
    path: str = ""
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    """One distinct cause. Its text is redacted and free of timestamps, colours and control characters."""

    category: Category
    line: str
    line_number: int | None  # None: it came from an annotation
    signature: str
    test: str | None = None
    message: str | None = None  # a failed test's own error, where `line` is something else
    file: str | None = None
    file_line: int | None = None
    reproduce: str | None = None
    rule: str | None = None  # None: ranked by general evidence
    generic: bool = False  # too unspecific to show that two failures are the same ("Segmentation fault")
    consequence: bool = False  # usually follows from another job's failure (missing artifact, gate job)
    further: bool = False  # a later finding of the checker whose first is another failure
    excerpt: tuple[int, int] | None = None
    excerpt_lines: tuple[str, ...] = ()  # may be empty past the first few failures
    suite: str | None = None  # a failed test's package, file or class, as `passed_suites` spells it
    confidence: float | None = None  # how likely `line` is to be right; None where no model judged it
    guessed: bool = False  # nothing in the log tells the category, so it is `build`
    running: str | None = None  # the test or file that was running when the step was stopped


@dataclass(frozen=True, slots=True)
class Diagnosis:
    failures: tuple[Failure, ...] = ()  # best first; none: the cause is unknown
    tests: tuple[str, ...] = ()  # every test that failed in the end
    recovered: tuple[Failure, ...] = ()  # tests that failed and then passed within this log
    wants_baseline: bool = False  # no rule was sure: a green log of the same job would help
    truncated: bool = False  # the middle of the log, or failures past a limit, were left out

    @property
    def category(self) -> Category:
        return self.failures[0].category if self.failures else Category.UNKNOWN
