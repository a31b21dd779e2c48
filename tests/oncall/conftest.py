import pytest

from tests.support import oncall
from whyred_cli.host.services import EmbeddedServices, SettableClock
from whyred_cli.host.state import read_note


@pytest.fixture(scope="session")
def world():
    return oncall.world()


@pytest.fixture
def own_world(world, tmp_path):
    return world.copy(tmp_path)


@pytest.fixture
def services(own_world):
    opened = EmbeddedServices(own_world.state, SettableClock(read_note(own_world.state).clock), durable=False)
    yield opened
    opened.close()


@pytest.fixture
def reader(services):
    return oncall.reader_of(services)


@pytest.fixture
def rounding(reader):
    """The open incident of the broken test."""
    return next(
        each for each in reader.store.incidents().query() if "test_rounding" in (each.cause.test or "")
    )
