"""Every question that a person can ask.

A class here is a command of the terminal, a verb of `/whyred`, a route of the JSON API and a page of the
dashboard. To add a question, add a class; `verbs.py` explains the attributes.
"""

from typing import Annotated

from pydantic import BeforeValidator, Field

from whyred.category import Category
from whyred.oncall.pages import figures as figure_pages
from whyred.oncall.pages import history as history_pages
from whyred.oncall.pages import incidents as incident_pages
from whyred.oncall.pages import runs as run_pages
from whyred.oncall.pages.elements import Page
from whyred.oncall.pages.experiments import experiments_page
from whyred.oncall.pages.runners import runners_page
from whyred.oncall.pages.status import status_page
from whyred.oncall.pages.summary import summary_page
from whyred.oncall.questions import (
    flakes,
    incidents,
    jobs,
    logs,
    runs,
    scorecard,
    search,
    status,
    summary,
    trends,
)
from whyred.oncall.questions.experiments import MOST_EXPERIMENTS, ExperimentList, list_experiments
from whyred.oncall.questions.names import parse_since
from whyred.oncall.questions.reader import Reader
from whyred.oncall.questions.rule_offer import RuleOffer, rule_offer
from whyred.oncall.questions.runners import RunnersAnswer, runners
from whyred.oncall.verbs import Question

ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
LARGEST_NUMBER = 10**15 - 1  # sort keys hold 15 digits

Number = Annotated[int, Field(ge=1, le=LARGEST_NUMBER)]
Limit = Annotated[int, Field(ge=1, description="How many.")]
Offset = Annotated[int, Field(ge=0, le=100_000, description="How many to skip.")]
Since = Annotated[str, Field(description="A length of time such as 7d, or a date such as 2026-03-01.")]
OneBranch = Annotated[str | None, Field(description="A watched branch; without it, the default one.")]
AnyBranch = Annotated[str | None, Field(description="A watched branch; without it, all.")]
JobPart = Annotated[str | None, Field(description="Part of a job's name.")]
AnyCategory = Annotated[Category | None, ANY_CASE]


class AskStatus(Question):
    """Is the branch broken, and by what?"""

    verb, route, arguments = "status", "status", {"branch": "BRANCH"}
    branch: OneBranch = None

    def answer(self, reader: Reader) -> status.Status:
        return status.status(reader, self.branch)

    def page(self, answer: status.Status) -> Page:
        return status_page([answer])


class AskIncidents(Question):
    """List incidents, newest first."""

    verb, route, arguments = "incidents", "incidents", {"state": "STATE"}
    branch: AnyBranch = None
    state: Annotated[incidents.State, ANY_CASE] = "all"
    category: AnyCategory = None
    job: JobPart = None
    since: Since | None = None
    limit: Limit = Field(25, le=incidents.MOST_LISTED)
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")

    def answer(self, reader: Reader) -> incidents.IncidentList:
        since = parse_since(self.since, reader.now) if self.since else None
        wanted = incidents.IncidentFilter(
            state=self.state, branch=self.branch, category=self.category, job=self.job, since=since
        )
        return incidents.list_incidents(reader, wanted, limit=self.limit, cursor=self.cursor)

    def page(self, answer: incidents.IncidentList) -> Page:
        return incident_pages.incidents_page(answer)


class AskIncident(Question):
    """Show an incident's error, suspects and timeline.

    The start of its ID is enough.
    """

    verb, route, arguments = "incident", "incidents/{id}", {"id": "ID"}
    finds_its_repository = True
    id: str

    def answer(self, reader: Reader) -> incidents.IncidentStory:
        return incidents.incident_story(reader, self.id)

    def page(self, answer: incidents.IncidentStory) -> Page:
        return incident_pages.incident_page(answer)


class AskJob(Question):
    """Show a job's latest results.

    NAME is some words of its name, in any letter case, its address on GitHub, or a failed job's id.
    """

    verb, route, arguments = "job", "history", {"job": "NAME"}
    takes_words = True
    job: str
    branch: OneBranch = None
    limit: Limit = Field(50, le=jobs.MOST_RESULTS)

    def answer(self, reader: Reader) -> jobs.JobHistory:
        return jobs.job_history(reader, self.job, self.branch, limit=self.limit)

    def page(self, answer: jobs.JobHistory) -> Page:
        return history_pages.job_page(answer)


class AskCommit(Question):
    """Show what a commit broke or fixed.

    SHA may be short, an address on GitHub, or a watched branch for its newest commit.
    """

    verb, route, arguments = "commit", "commits/{sha}", {"sha": "SHA"}
    finds_its_repository = True
    sha: str

    def answer(self, reader: Reader) -> runs.CommitAnswer:
        return runs.commit_answer(reader, self.sha)

    def page(self, answer: runs.CommitAnswer) -> Page:
        return run_pages.commit_page(answer)


class AskRun(Question):
    """Show a run's failures, grouped by cause.

    ID may be the run's address on GitHub.
    """

    verb, route, arguments = "run", "runs/{run_id}", {"run_id": "ID"}
    finds_its_repository = True
    run_id: str
    attempt: Number | None = Field(None, description="Without it, the latest.")

    def answer(self, reader: Reader) -> runs.RunAnswer:
        return runs.run_answer(reader, self.run_id, self.attempt)

    def page(self, answer: runs.RunAnswer) -> Page:
        return run_pages.run_page(answer)


class AskPull(Question):
    """Show which failures are a pull request's own.

    NUMBER may be its address on GitHub.
    """

    verb, route, arguments = "pr", "pulls/{number}", {"number": "NUMBER"}
    number: str

    def answer(self, reader: Reader) -> runs.PullAnswer:
        return runs.pull_answer(reader, self.number)

    def page(self, answer: runs.PullAnswer) -> Page:
        return run_pages.pull_page(answer)


class AskFlakes(Question):
    """List flakes, costliest first."""

    verb, route = "flakes", "flakes"
    limit: Limit = Field(25, le=flakes.MOST_FLAKES)
    offset: Offset = 0

    def answer(self, reader: Reader) -> flakes.FlakeList:
        return flakes.ranked_flakes(reader, limit=self.limit, offset=self.offset)

    def page(self, answer: flakes.FlakeList) -> Page:
        return history_pages.flakes_page(answer)


class AskFlake(Question):
    """Show one flake, with the runs in which it showed.

    NAME is part of a test's name, or a flake's key.
    """

    verb, route, arguments = "flake", "flakes/{key}", {"key": "NAME"}
    takes_words = True
    key: str

    def answer(self, reader: Reader) -> flakes.FlakeHistory:
        return flakes.flake_history(reader, self.key)

    def page(self, answer: flakes.FlakeHistory) -> Page:
        return history_pages.flake_page(answer)


class AskSearch(Question):
    """Find past causes and how they ended.

    TEXT is words of an error, a pasted part of a log, a SHA, an incident's id or a runner's name.
    """

    verb, route, arguments = "search", "search", {"q": "TEXT"}
    takes_words = takes_pasted_text = True
    q: str = ""
    limit: Limit = Field(50, le=search.MOST_HITS)

    def answer(self, reader: Reader) -> search.SearchAnswer:
        return search.search(reader, self.q, limit=self.limit)

    def page(self, answer: search.SearchAnswer) -> Page:
        return history_pages.search_page(answer)


class AskDiagnosis(Question):
    """Show a failed job's causes, and the lines around the error."""

    verb, route, arguments = "log", "jobs/{job_id}", {"job_id": "JOB_ID"}
    finds_its_repository = True
    job_id: str

    def answer(self, reader: Reader) -> logs.JobLog:
        return logs.job_log(reader, self.job_id)

    def page(self, answer: logs.JobLog) -> Page:
        return history_pages.log_page(answer)


class AskSummary(Question):
    """Show what to hand over."""

    verb, route, arguments = "summary", "summary", {"since": "WHEN"}
    takes_words, option_aliases = True, {"since": "since"}
    since: Since = "24h"
    branch: AnyBranch = None

    def answer(self, reader: Reader) -> summary.Summary:
        return summary.summary(reader, parse_since(self.since, reader.now), self.branch)

    def page(self, answer: summary.Summary) -> Page:
        return summary_page(answer)


class AskTrends(Question):
    """Show how a branch has been doing, day by day."""

    verb, route = "trends", "trends"
    branch: OneBranch = None
    days: int = Field(30, ge=1, le=trends.MOST_DAYS, description="How far back to go.")

    def answer(self, reader: Reader) -> trends.Trends:
        return trends.trends(reader, self.branch, days=self.days)

    def page(self, answer: trends.Trends) -> Page:
        return figure_pages.trends_page(answer)


class AskRunners(Question):
    """Show runners' waits and failure rates, and slower jobs.

    NAME is part of a machine's name or of a label.
    """

    verb, route, tab, arguments = "runners", "runners", "Runners", {"runner": "NAME"}
    runner: str | None = None
    since: Since = "7d"

    def answer(self, reader: Reader) -> RunnersAnswer:
        return runners(reader, parse_since(self.since, reader.now), self.runner)

    def page(self, answer: RunnersAnswer) -> Page:
        return runners_page(answer)


class AskExperiments(Question):
    """List re-runs, bisections and reverts, planned ones too."""

    verb, route = "experiments", "experiments"
    limit: Limit = Field(50, le=MOST_EXPERIMENTS)

    def answer(self, reader: Reader) -> ExperimentList:
        return list_experiments(reader, self.limit)

    def page(self, answer: ExperimentList) -> Page:
        return experiments_page(answer)


class AskScorecard(Question):
    """Show how often whyred was right, and how quickly."""

    verb, route, tab = "scorecard", "scorecard", "Scorecard"
    since: Since = "90d"
    branch: AnyBranch = None

    def answer(self, reader: Reader) -> scorecard.Scorecard:
        return scorecard.scorecard(reader, parse_since(self.since, reader.now), self.branch)

    def page(self, answer: scorecard.Scorecard) -> Page:
        return figure_pages.scorecard_page(answer)


class AskRuleOffer(Question):
    """Offer a rule for a picked line, and try it on past logs."""

    verb, route, arguments = "offer-rule", "incidents/{id}/rule", {"id": "ID"}
    finds_its_repository = True
    id: str

    def answer(self, reader: Reader) -> RuleOffer:
        return rule_offer(reader, self.id)

    def page(self, answer: RuleOffer) -> Page:
        return incident_pages.rule_offer_page(answer)


QUESTIONS = {question.verb: question for question in Question.__subclasses__()}
