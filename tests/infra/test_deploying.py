"""`make deploy` and the command line must agree on the region, and work with the usual ways to sign in."""

import os
import subprocess

import pytest

from tests.support.stack import INFRA
from whyred.adapters.aws.clients import Clients, aws_errors
from whyred.errors import WhyredError


@pytest.mark.parametrize(("region", "options"), [("eu-west-1", ["--region", "eu-west-1"]), ("", [])])
def test_sam_is_told_the_region_that_the_command_line_uses(region, options, monkeypatch):
    monkeypatch.setenv("AWS_REGION", region)
    commands = subprocess.check_output(["make", "--dry-run", "deploy"], cwd=INFRA.parent, text=True)
    words = commands.partition("sam deploy")[2].split()
    assert [word for word in words if word in ("--region", region)] == options
    assert Clients()("sqs").meta.region_name == (region or os.environ["AWS_DEFAULT_REGION"])


def test_a_profile_from_aws_login_can_be_used(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[default]\nlogin_session = arn:aws:iam::000000000000:user/someone\n")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    # The session has no token in the cache, so the answer is to sign in, and not to install something.
    with pytest.raises(WhyredError, match="aws login"), aws_errors():
        Clients()("sqs").list_queues()


def test_sam_can_use_a_profile_from_aws_login_too():
    assert "\nawscrt==" in (INFRA / "pins/sam.txt").read_text()
