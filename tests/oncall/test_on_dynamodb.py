from datetime import timedelta

from tests.support.history import History, Result, failed
from tests.support.oncall import ROUNDING, reader_of
from tests.support.pipeline import pipeline
from whyred.oncall.questions.grid import grid
from whyred.oncall.questions.incidents import IncidentFilter, incident_story, list_incidents
from whyred.oncall.questions.runs import commit_answer
from whyred.oncall.questions.search import search
from whyred.oncall.questions.summary import summary


def test_the_range_reads_mean_the_same_on_dynamodb(tmp_path):
    history = History()
    history.step({"test": Result()})
    first_bad = history.step({"test": failed(ROUNDING)})
    history.step({"test": failed(ROUNDING)})
    with pipeline(history, tmp_path, backend="moto", reconcile=False) as run:
        reader = reader_of(run.run().services)
        (incident,) = summary(reader, reader.now - timedelta(days=1)).branches[0].incidents
        assert incident_story(reader, incident.id[:3]).incident == incident
        assert [each.id for each in commit_answer(reader, first_bad[:7]).began] == [incident.id]
        assert [hit.id for hit in search(reader, "rounding").hits] == [incident.id]
        assert [cell.incident_id for cell in grid(reader, commits=3).rows[0].cells] == [incident.id] * 2 + [
            None
        ]
        # DynamoDB refuses a range that ends before it starts.
        backwards = list_incidents(reader, IncidentFilter(since=reader.now), cursor="2020-01-01T00:00:00Z_a")
        assert backwards.incidents == ()
