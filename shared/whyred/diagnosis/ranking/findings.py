"""A checker's findings after its first. People read the first; a pull request may have added any."""

from collections.abc import Iterator
from dataclasses import replace

from whyred.category import Category
from whyred.diagnosis.ranking.candidates import Candidate
from whyred.diagnosis.ranking.outcome import describe
from whyred.diagnosis.ranking.scoring import Ranking
from whyred.diagnosis.result import Failure

# These report on every file. Which files of a C build fail depends on how far its parallel jobs got.
_THOROUGH_COMPILERS = ("tsc", "go-build", "rustc", "jvm-compiler")


def further_findings(first: Candidate, failure: Failure, ranking: Ranking) -> Iterator[Failure]:
    """`failure` describes `first`. A compiler's later errors in one file may only follow from its first."""
    is_compiler = first.hit.rule_id in _THOROUGH_COMPILERS
    if not is_compiler and first.category is not Category.LINT:
        return
    files = {failure.file}
    for candidate in first.followers:
        if candidate.rule is first.rule or not is_compiler:
            finding = describe(candidate, ranking, with_excerpt_lines=False)
            if finding.file and not (is_compiler and finding.file in files):
                files.add(finding.file)
                yield replace(finding, category=failure.category, further=True)
