import subprocess
import sys

import pytest

from tests.support.history import History, Result, write_recording
from tests.support.standins import serve_github
from whyred.adapters.github.auth import AppAuth, TokenAuth
from whyred.adapters.github.client import GitHub
from whyred.errors import BadInput
from whyred.ports.refusals import NotFound, RateLimited, Refused

MINT = "POST /app/installations/{installation}/access_tokens"


@pytest.fixture
def served(tmp_path):
    first, second = History(), History(2, repository="other/gears", installation=2)
    for history in (first, second):
        history.step({"test": Result()})
    with serve_github(first, write_recording(tmp_path, first, second), calls_per_hour=5) as served:
        server = served.server
        served.app = GitHub(server.url, AppAuth(server.app_id, server.private_key), served.clock)
        yield served


def test_a_token_is_minted_once_and_renewed_before_it_expires(served):
    minted = []
    for minutes in (0, 50, 6):
        served.clock.advance(seconds=minutes * 60)
        served.app.repository("acme/widgets").info()
        minted.append(served.server.requests[MINT])
    assert minted == [1, 1, 2]
    assert served.server.requests["GET /repos/{name}/installation"] == 1


def test_a_revoked_token_is_renewed_and_the_write_made_once(served):
    repository = served.app.repository("acme/widgets", 1)
    repository.info()
    served.server.revoke_installation_tokens()
    repository.create_issue("Title", "Body")
    assert (served.server.requests[MINT], len(served.server.writes)) == (2, 1)


def test_installations_have_their_own_repositories_and_rate_limits(served):
    assert [each["id"] for each in served.app.installations()] == [1, 2]
    assert [each["full_name"] for each in served.app.installed_repositories(2)] == ["other/gears"]
    with pytest.raises(NotFound):
        served.app.repository("other/gears", 1).info()
    for _ in range(4):
        served.app.repository("acme/widgets").info()
    assert (served.app.rate_limit.limit, served.app.rate_limit.remaining) == (5, 0)
    with pytest.raises(RateLimited):
        served.app.repository("acme/widgets").info()
    assert served.app.repository("other/gears").info()["name"] == "gears"


def test_a_repository_without_the_app_is_named(served):
    with pytest.raises(NotFound, match="not installed on acme/unknown"):
        served.app.repository("acme/unknown").info()


def test_a_manifests_code_gives_a_working_key_once(served):
    anonymous = GitHub(served.server.url, TokenAuth(None), served.clock)
    created = anonymous.convert_manifest("abc")
    one_line_key = created["pem"].replace("\n", "\\n")
    assert (
        GitHub(served.server.url, AppAuth(created["id"], one_line_key), served.clock).app()["slug"]
        == "whyred"
    )
    with pytest.raises(NotFound):
        anonymous.convert_manifest("abc")


def test_the_webhooks_secret_can_be_set_but_not_read(served):
    served.app.set_webhook_secret("rotated")
    assert (served.server.webhook_secret, served.app.webhook()["secret"]) == ("rotated", "********")
    assert served.server.writes == []


def test_wrong_credentials_are_refused(served):
    url, clock = served.server.url, served.clock
    for auth in (TokenAuth("wrong"), TokenAuth(None), AppAuth(1, served.server.private_key)):
        with pytest.raises(Refused) as raised:
            GitHub(url, auth, clock).repository("acme/widgets").info()
        assert raised.value.status == 401
    with pytest.raises(BadInput, match="PEM"):
        GitHub(url, AppAuth(1, "not a key"), clock).app()
    with pytest.raises(BadInput, match="line break"):
        TokenAuth("two\nlines")


def test_the_client_imports_no_signing_library():
    check = "import sys, whyred.adapters.github.client; sys.exit('jwt' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
