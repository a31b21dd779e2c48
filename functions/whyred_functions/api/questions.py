"""The parameters of the two views that only the dashboard and the JSON API have: the grid and a whole log."""

from pydantic import Field

from whyred.oncall.questions import grid, logs
from whyred.oncall.questions.catalog import AnyCategory, JobPart, Number, Offset, OneBranch
from whyred.oncall.questions.reader import Reader
from whyred.oncall.verbs import Parameters


class AboutGrid(Parameters):
    branch: OneBranch = None
    job: JobPart = None
    workflow: str | None = None
    failing: bool = Field(False, description="Only jobs with a failure.")
    category: AnyCategory = None
    incident: str | None = Field(None, description="Only the jobs that this incident hit.")
    cause: str | None = Field(None, description="Only the jobs that failed with this signature.")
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
            signature=self.cause,
        )
        return grid.grid(reader, self.branch, wanted, commits=self.commits, before=self.before)


class AboutLog(Parameters):
    job_id: Number
    first: Number | None = Field(None, description="The first line; without it, those around the cause.")
    count: int = Field(500, ge=1, le=logs.MOST_LINES)
    cause: str | None = Field(None, description="The signature of the cause to show; without it, the best.")

    def page_of(self, reader: Reader, log: logs.JobLog) -> logs.LogPage:
        return logs.log_page(reader.blobs, log, first=self.first, count=self.count, signature=self.cause)
