import pytest

from whyred.addresses import Address, api_url_of, parse_address, web_url_of

WEB, API = "https://github.com/acme/widgets", "https://api.github.com"


@pytest.mark.parametrize(
    ("web", "api"),
    [
        ("https://github.com", API),
        ("https://git.example.com", "https://git.example.com/api/v3"),
        ("https://api.example.com:8443", "https://api.example.com:8443/api/v3"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
    ],
)
def test_web_and_api_addresses_convert_both_ways(web, api):
    assert api_url_of(web) == api_url_of(api) == api_url_of(web.removeprefix("https://")) == api
    assert web_url_of(api) == web_url_of(web + "/") == web


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (WEB, {}),
        (f" <{WEB}.git> ", {}),
        ("git@github.com:acme/widgets.git", {}),
        ("github.com/acme/widgets/tree/main", {}),
        (f"{WEB}/actions/runs/12/", {"run_id": 12}),
        (f"{WEB}/actions/runs/12/attempts/2", {"run_id": 12, "attempt": 2}),
        (f"{WEB}/actions/runs/12/job/34?pr=5#step:4:100", {"run_id": 12, "job_id": 34}),
        (f"{WEB}/runs/34?check_suite_focus=true", {"job_id": 34}),
        (f"{API}/repos/acme/widgets/actions/jobs/34/logs", {"job_id": 34}),
        (f"{WEB}/commit/ABCDEF1", {"sha": "abcdef1"}),
        (f"{WEB}/pull/5/files", {"pull": 5}),
        (f"{WEB}/pull/5/commits/abcdef1", {"pull": 5, "sha": "abcdef1"}),
        (f"{WEB}/pull/5/checks?check_run_id=34", {"pull": 5, "job_id": 34}),
    ],
)
def test_pasted_addresses_are_read(text, fields):
    assert parse_address(text) == Address(API, "acme/widgets", **fields)


@pytest.mark.parametrize(
    "text", ["", "acme/widgets", "logs/a/b.log", "https://github.com/acme", "https://[x/a/b"]
)
def test_other_text_is_no_address(text):
    assert parse_address(text) is None


@pytest.mark.parametrize("host", ["github.com@git.example", "github.com.git.example"])
def test_a_look_alike_is_not_taken_for_github(host):
    assert web_url_of(parse_address(f"https://{host}/acme/widgets").api_url).endswith("git.example")
