"""What can be asked of a repository over HTTP. The pages and the JSON API share these parameters."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from whyred.addresses import check_repository_name
from whyred.category import Category
from whyred.oncall.questions import flakes, grid, incidents, jobs, logs, search, trends
from whyred.oncall.questions.names import parse_since
from whyred.oncall.questions.reader import Reader, only_reader, open_readers
from whyred_functions.api.routing import Call, Parameters


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


_ANY_CASE = BeforeValidator(_folded)
_LARGEST_NUMBER = 10**15 - 1  # sort keys hold 15 digits

Number = Annotated[int, Field(ge=1, le=_LARGEST_NUMBER)]
Offset = Annotated[int, Field(ge=0, le=100_000, description="How many to skip.")]
Since = Annotated[str, Field(description="A length of time such as `24h`, or an ISO 8601 date.")]
JobPart = Annotated[str, Field(description="Part of a job's name.")]
AnyCategory = Annotated[Category, _ANY_CASE]


class InRepository(Parameters):
    owner: str
    name: str

    def reader(self, call: Call) -> Reader:
        services, repository = call.services, f"{self.owner}/{self.name}"
        check_repository_name(repository)
        return only_reader(
            open_readers(services.table, services.clock, services.config, repository, exactly=True)
        )


class OnBranch(InRepository):
    branch: str | None = Field(None, description="A watched branch; without it, the default one.")


class AboutIncidents(InRepository):
    branch: str | None = Field(None, description="A watched branch; without it, all.")
    state: Annotated[incidents.State, _ANY_CASE] = "all"
    category: AnyCategory | None = None
    job: JobPart | None = None
    since: Since | None = None
    limit: int = Field(25, ge=1, le=incidents.MOST_LISTED)
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")

    def ask(self, reader: Reader) -> incidents.IncidentList:
        wanted = incidents.IncidentFilter(
            state=self.state,
            branch=self.branch,
            category=self.category,
            job=self.job,
            since=parse_since(self.since, reader.now) if self.since else None,
        )
        return incidents.list_incidents(reader, wanted, limit=self.limit, cursor=self.cursor)


class AboutIncident(InRepository):
    id: str


class AboutGrid(OnBranch):
    job: JobPart | None = None
    workflow: str | None = None
    failing: bool = Field(False, description="Only jobs with a failure.")
    category: AnyCategory | None = None
    incident: str | None = Field(None, description="Only the jobs that this incident hit.")
    commits: int = Field(50, ge=1, le=grid.MOST_COMMITS)
    before: Number | None = Field(None, description="The `older` of the page before.")
    offset: Offset = 0

    def ask(self, reader: Reader) -> grid.Grid:
        wanted = grid.GridFilter(
            job=self.job,
            workflow=self.workflow,
            failing=self.failing,
            category=self.category,
            incident_id=self.incident,
        )
        return grid.grid(reader, self.branch, wanted, commits=self.commits, before=self.before)


class AboutTrends(OnBranch):
    days: int = Field(30, ge=1, le=trends.MOST_DAYS)


class AboutFlakes(InRepository):
    limit: int = Field(25, ge=1, le=200)
    offset: Offset = 0

    def ask(self, reader: Reader) -> flakes.FlakeList:
        return flakes.ranked_flakes(reader, limit=self.limit, offset=self.offset)


class AboutFlake(InRepository):
    key: str


class Searching(InRepository):
    q: str = Field("", description="Words of an error, or a test's name.")
    limit: int = Field(50, ge=1, le=search.MOST_HITS)


class AboutJob(OnBranch):
    job: JobPart
    limit: int = Field(50, ge=1, le=jobs.MOST_RESULTS)


class AboutLog(InRepository):
    job_id: Number
    first: Number | None = Field(None, description="The first line; without it, those around the error.")
    count: int = Field(500, ge=1, le=logs.MOST_LINES)


class AboutRun(InRepository):
    run_id: Number
    attempt: Number | None = Field(None, description="Without it, the latest.")


class AboutPull(InRepository):
    number: Number


class AboutCommit(InRepository):
    sha: str


class AboutPeriod(InRepository):
    branch: str | None = Field(None, description="A watched branch; without it, all.")
    since: Since = "24h"
