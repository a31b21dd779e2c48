"""Addresses on the dashboard, with every part encoded."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from whyred.addresses import parse_address
from whyred.model.repository import Repository
from whyred.model.result import Cause, JobRef
from whyred.oncall.action_catalog import ACTIONS
from whyred.oncall.questions.catalog import QUESTIONS
from whyred.oncall.verbs import Question
from whyred_functions.api.exchange import Request

REPOSITORY_PAGES = "/r/{owner}/{name}"

# Only a repository's pages can be returned to, which rules out every other site.
_OWN_PAGE = re.compile(r"/r(?:/[\w.~%-]{1,200}){2,6}/?(?:\?[\w.~%&=+/:@,;!$'()*\[\]-]{0,1000})?", re.A)


def is_own_page(address: str) -> bool:
    return bool(_OWN_PAGE.fullmatch(address))


def page_before(request: Request) -> str:
    """Return where to go back to from a refusal: a form's incident, or else the repository's first page."""
    page = "/".join(
        request.path.split("/")[: 6 if request.method == "POST" and "/incidents/" in request.path else 4]
    )
    return page if is_own_page(page) and page != request.path else "/"


@dataclass(frozen=True)
class Links:
    repository: Repository
    query: Mapping[str, object] = field(default_factory=dict)  # of the page that is being drawn

    def to(self, *parts: object, **query: object) -> str:
        segments = (*self.repository.name.split("/"), *parts)
        return "/r/" + "/".join(quote(str(segment), safe="") for segment in segments) + _query(query)

    def again(self, **changes: object) -> str:
        """Return this page's query, changed."""
        return _query({**self.query, **changes}) or "?"

    def of(self, question: Question) -> str:
        given = question.model_dump(exclude_defaults=True)
        parts = [
            given.pop(part[1:-1]) if part.startswith("{") else part for part in question.route.split("/")
        ]
        return self.to(*parts, **given)

    def of_command(self, arguments: str) -> str | None:
        """Return the page that shows what a suggested command such as `incident 1a2b` would."""
        verb, *words = shlex.split(arguments)
        question = QUESTIONS.get(verb)
        return (
            self.of(question.parse(dict(zip(question.arguments, words, strict=False)))) if question else None
        )

    def action(self, verb: str, incident_id: str = "", *, back: str = "") -> str:
        parts = (incident_id if part == "{id}" else part for part in ACTIONS[verb].route.split("/"))
        return self.to(*parts, verb, back=back)

    def log(self, job: JobRef, cause: Cause | None = None) -> str:
        """Return a job's log, opened at the cause. A broken workflow file fails without a job."""
        if not job.job_id:
            return self.to("runs", job.run_id)
        return self.to("jobs", job.job_id, "log", cause=cause and cause.signature) + "#cause"

    def named_by(self, text: str) -> str | None:
        """Return the page for `#123`, or for the GitHub address of something in this repository."""
        if re.fullmatch("#[0-9]{1,15}", text):
            return self.to("pulls", text[1:])
        address = parse_address(text)
        if address is None or address.repository.lower() != self.repository.name.lower():
            return None
        if address.job_id:
            return self.to("jobs", address.job_id, "log")
        if address.run_id:
            return self.to("runs", address.run_id, attempt=address.attempt)
        if address.pull:
            return self.to("pulls", address.pull)
        return self.to("commits", address.sha) if address.sha else None


def _query(values: Mapping[str, object]) -> str:
    text = urlencode({key: value for key, value in values.items() if value}, errors="replace")
    return f"?{text}" if text else ""
