import json

import pytest
from click.testing import CliRunner

from tests.support import failures
from tests.support.history import History, Result, failed
from whyred_cli.main import main


@pytest.fixture(scope="session")
def broken_main(tmp_path_factory):
    """A recording that ends with one cause failing on three commits, and the commit that brought it."""
    history, cause = History(), failures.pytest_assertion("rounding", "test_half_up")
    history.step({"test": Result(), "lint": Result()}, times=2)
    culprit = history.commit("Round half up", cause.change)
    history.step({"test": failed(cause), "lint": Result()}, times=3)
    return history.write(tmp_path_factory.mktemp("broken-main")), culprit


@pytest.fixture
def whyred():
    def run(*arguments, exit_code=0):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == exit_code, done.output
        return done.stderr if exit_code else json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run
