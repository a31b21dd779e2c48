import pytest

from tests.support.emulator import ARCHITECTURE, Emulator


@pytest.fixture(scope="session")
def emulator(tmp_path_factory):
    """With the stack `whyred`, built and deployed as a user would."""
    with Emulator(tmp_path_factory.mktemp("ministack")).running() as emulator:
        emulator.run("make", "deploy", "STACK=whyred", f"ARCHITECTURE={ARCHITECTURE}", "PARAMETERS=")
        yield emulator
