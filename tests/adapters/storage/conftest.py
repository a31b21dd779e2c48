from contextlib import closing

import pytest

from tests.support.history import START
from whyred_cli.host.moto_backend import moto_services
from whyred_cli.host.services import EmbeddedServices, SettableClock


@pytest.fixture
def clock():
    return SettableClock(START)


@pytest.fixture
def embedded(tmp_path, clock):
    with closing(EmbeddedServices(tmp_path, clock, durable=False)) as services:
        yield services


@pytest.fixture
def aws(clock):
    with moto_services(clock) as services:
        yield services


@pytest.fixture(params=["embedded", "aws"])
def host(request):
    return request.getfixturevalue(request.param)
