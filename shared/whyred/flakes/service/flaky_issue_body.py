"""Keeps the body of an issue that whyred filed up to date, without undoing what people wrote in it."""

from collections.abc import Sequence

from whyred.blame.service.code_owners import fetch_owners
from whyred.diagnosis.signature import repository_path
from whyred.errors import TryLater
from whyred.flakes.quarantine import issue_text as text
from whyred.flakes.quarantine.filing import platforms_of, trusted_cause, trusted_evidence
from whyred.flakes.quarantine.platforms import Platforms, read_platforms
from whyred.flakes.service.issue_mirror import IssueMirror
from whyred.flakes.service.quarantines import tracebacks
from whyred.hashing import short_hash
from whyred.model.base import Model
from whyred.model.flake import Flake, Quarantine, QuarantinedTest
from whyred.model.repository import Repository
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.store import registry
from whyred.store.partitions import Store, padded


class ShownIssue(Model):
    platforms: tuple[str, ...] = ()  # as whyred last wrote them; if the line differs, a person chose it
    digest: str | None = None  # of what the body was last made from


class IssueBodies:
    def __init__(self, store: Store, forge: Forge, mirror: IssueMirror, repository: Repository) -> None:
        self._store, self._forge, self._mirror, self._repository = store, forge, mirror, repository
        self._shown = store.open(registry.FLAKY_ISSUES, ShownIssue)

    def report(self, tests: Sequence[QuarantinedTest], flakes: Sequence[Flake]) -> str:
        """Return whyred's part of the body."""
        quoted = text.distinct_errors(flakes)
        findings = text.FlakeFindings(
            flakes=[*quoted, *(flake for flake in flakes if flake not in quoted)],
            tracebacks=[self._traceback(flake) for flake in quoted],
            owners=self._owners(flakes),
        )
        return text.render_report(tests, findings, self._repository)

    def remember(
        self,
        number: int,
        platforms: tuple[str, ...],
        made_from: tuple[Sequence[QuarantinedTest], Sequence[Flake]] | None,
    ) -> None:
        """Record what the issue shows. Without `made_from`, the next `refresh` compares its text."""
        digest = self._digest(*made_from) if made_from else None
        self._shown.put(padded(number), ShownIssue(platforms=platforms, digest=digest))

    def refresh(self, quarantine: Quarantine) -> None:
        if quarantine.requested_by or not (quarantine.by_whyred and quarantine.is_open):
            return
        number, tests = quarantine.issue, quarantine.tests
        keys = [signature for test in tests for signature in test.signatures]
        flakes = list(self._store.flakes().get_many(keys).values())
        if not flakes:
            return
        shown = self._shown.get(padded(number)) or ShownIssue(platforms=quarantine.platforms)
        if shown.digest == self._digest(tests, flakes):
            return
        issue, _ = self._mirror.read(number)
        if issue is None or issue.state != "open":
            return
        body = text.with_report(issue.body or "", self.report(tests, flakes))
        seen = platforms_of(flakes)
        widened = tuple(sorted({*shown.platforms, *seen})) if shown.platforms and seen else ()
        if widened != shown.platforms and read_platforms(body) == Platforms(shown.platforms):
            body = text.with_platforms(body, widened)
        if body != (issue.body or ""):
            self._mirror.change(number, "edited", body=body)
        written = widened if read_platforms(body) == Platforms(widened) else shown.platforms
        self.remember(number, written, (tests, flakes))

    def _digest(self, tests: Sequence[QuarantinedTest], flakes: Sequence[Flake]) -> str:
        """It leaves out what only GitHub knows, so that a notice which changes nothing makes no call."""
        bare = text.render_report(tests, text.FlakeFindings(flakes, (), ()), self._repository)
        errors = [test.reasons for test in tests]
        return short_hash(repr((bare, errors, platforms_of(flakes))), 32)

    def _traceback(self, flake: Flake) -> tuple[str, ...]:
        cause = trusted_cause(flake)
        for sighting in sorted(trusted_evidence(flake), key=lambda sighting: sighting.cause != cause):
            diagnosis = self._store.diagnoses().get(padded(sighting.job.job_id))
            failure = diagnosis and diagnosis.failure(cause.signature)
            if failure and failure.excerpt_lines:
                return failure.excerpt_lines
        retried = tracebacks(self._store).get(flake.key)
        return retried.lines if retried else ()

    def _owners(self, flakes: Sequence[Flake]) -> Sequence[str]:
        named = (cause.file or (cause.test or "").rpartition("::")[0] for cause in map(trusted_cause, flakes))
        paths = [repository_path(name.partition("::")[0]) for name in named if "." in name]
        try:
            return fetch_owners(self._forge, paths)
        except (Refused, TryLater):  # the issue is worth more than its list of owners
            return ()
