import pytest

from tests.support.notify import fixed, point
from whyred.model.handling import Handling
from whyred.model.incident import Ending
from whyred.oncall.facts import incident_facts
from whyred.oncall.timeline import timeline_of


@pytest.mark.parametrize("ending", list(Ending))
@pytest.mark.parametrize("opened", [4, 6, 9], ids=["early", "meanwhile", "late"])
def test_it_opens_after_the_first_failure_and_every_ending_comes_last_with_its_duration(ending, opened):
    incident = fixed(ending=ending, opened_at=point(opened).at)
    events = timeline_of(incident, Handling(), incident_facts(incident, Handling(), point(12).at))
    assert [event.kind for event in events] == ["last_good", "first_bad", "opened", "ended"]
    assert "after 1 h" in events[-1].standing.sentence()
