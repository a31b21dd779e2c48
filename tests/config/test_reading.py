from random import Random

import pytest

from whyred.category import Category
from whyred.config import load_config, parse_config
from whyred.config.reading import MAX_BYTES
from whyred.errors import BadInput

SAMPLE = """
[[repositories]]
name = "acme/*"
branches = ["main", "release/*"]
ignore_jobs = ["CI / docs [pdf]", "canary*"]

[thresholds]
streak = 3

[slack]
channel = "#ci"
people = { ada = "U012AB3CD" }
digest = { at = "09:00", time_zone = "Europe/Berlin" }

[[slack.routes]]
channel = "#infra"
categories = ["infra"]
"""


def problem(text):
    with pytest.raises(BadInput) as caught:
        parse_config(text)
    return str(caught.value)


def test_an_empty_file_serves_nothing_and_writes_nothing():
    config = parse_config("")
    assert config.repository("acme/widgets") is None
    github = config.github
    assert not any((github.branch_issues, github.flaky_issues, github.pull_comments, github.reruns))


def test_globs_ignore_case_and_take_brackets_literally():
    settings = parse_config(SAMPLE).repository("ACME/Widgets")
    assert settings.watches("release/1.2", "main")
    assert not settings.watches("feature", "main")
    assert settings.ignores("CI", "docs [pdf]")
    assert settings.ignores("Nightly", "Canary (arm)")
    assert not settings.ignores("CI", "docs p")


def test_without_branches_the_default_branch_is_watched():
    settings = parse_config('[[repositories]]\nname = "*"').repository("a/b")
    assert [settings.watches(branch, "trunk") for branch in ("trunk", "main")] == [True, False]


def test_other_installations_are_not_served():
    config = parse_config(SAMPLE + "[github]\ninstallations = [7]")
    assert config.repository("acme/widgets", 7)
    assert config.repository("acme/widgets", 8) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[thresholds]\nstreek = 2", "unknown key thresholds.streek. Did you mean streak?"),
        ('[[repositories]]\nname = "a/b"\nbranchs = []', "repositories[0].branchs. Did you mean branches?"),
        ("[slak]", "unknown key slak. Did you mean slack?"),
        ("reruns = true", "Did you mean github.reruns?"),
        ("[limits]\nzzz = 1", "The keys here are flaky_issues_per_day"),
        ("[thresholds]\nstreak = 0", "thresholds.streak should be greater than or equal to 1"),
        ('[thresholds]\nstreak = "two"', "thresholds.streak should be a valid integer"),
        ('[[repositories]]\nname = "widgets"', "repositories[0].name is wrong"),
        ('[[repositories]]\nbranches = ["x"]', "repositories[0].name is required"),
        ('[[repositories]]\nname = "a/b"\nbranches = "main"', "repositories[0].branches should be a list"),
        ('[slack.people]\nada = "@ada"', "slack.people.ada should be a Slack user or group id"),
        ('[slack.digest]\nat = "09:00"\ntime_zone = "Mars/Base"', "slack.digest.time_zone is wrong"),
        ("version = 2", "it reads version 1"),
        ("[slack\n", "not valid TOML"),
        ('[[diagnosis.rules]]\nid = "mine"\ncategory = "infra"\npattern = "("', "mine"),
    ],
)
def test_an_error_names_the_key(text, expected):
    assert expected in problem(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    path = tmp_path / "whyred.toml"
    path.write_bytes(SAMPLE.replace("\n", "\r\n").encode(encoding))
    assert load_config(path) == parse_config(SAMPLE)


def test_letter_case_matters_only_in_names():
    config = parse_config(
        '[Slack]\nChannel = "#CI"\n[[Slack.Routes]]\nchannel = "#x"\ncategories = ["INFRA"]'
    )
    assert (config.slack.channel, config.slack.routes[0].categories) == ("#CI", (Category.INFRA,))


def test_missing_and_oversized_files_are_refused(tmp_path):
    with pytest.raises(BadInput, match="cannot read"):
        load_config(tmp_path / "whyred.toml")
    (tmp_path / "big.toml").write_text("#" * (MAX_BYTES + 1))
    with pytest.raises(BadInput, match="larger than"):
        load_config(tmp_path / "big.toml")


def test_damaged_files_are_read_or_refused(tmp_path):
    rng, path, outcomes = Random(1), tmp_path / "whyred.toml", set()
    pieces = [
        b"[",
        b"]",
        b'"',
        b"=",
        b"\n",
        b"\xff",
        b"\0",
        b"{",
        b"1e999",
        b"[" * 3000,
        b".",
        b"../",
        b"true",
    ]
    for _ in range(600):
        data = bytearray(SAMPLE.encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 12)] = rng.choice(pieces)
        path.write_bytes(data)
        try:
            load_config(path)
            outcomes.add("read")
        except BadInput:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
