from contextlib import closing

import pytest

from tests.support.dashboard import Caller, eventful_site
from tests.support.history import START
from whyred.config import Config
from whyred.ports.storage import SecretName
from whyred_cli.host.services import EmbeddedServices, SettableClock


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with eventful_site(tmp_path_factory.mktemp("site")) as replayed:
        yield replayed


@pytest.fixture
def own_site(site, tmp_path):
    with site.copy(tmp_path) as copied:
        yield copied


@pytest.fixture
def member(site):
    return Caller(site.services).signed_in()


@pytest.fixture
def blank(tmp_path):
    """Services that have heard from nobody."""
    with closing(EmbeddedServices(tmp_path, SettableClock(START), durable=False)) as services:
        services.config = Config()
        services.secrets[SecretName.API] = {"session_key": "k" * 64}
        yield services
