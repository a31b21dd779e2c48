"""The JSON API against its own OpenAPI description."""

import gzip
import json
import re
import secrets
import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.support.dashboard import API, HOSTILE_JOB, Caller
from tests.support.history import START
from whyred.errors import TryLater, WhyredError
from whyred.model.flake import Quarantine, QuarantinedTest
from whyred.model.repository import Repository, Served
from whyred.oncall.access import Tokens, TokenScope
from whyred.store.partitions import Store, padded, served_repositories
from whyred_functions.api import exchange, grid_view
from whyred_functions.api.dispatch import ROUTES

API_ROUTES = [route for route in ROUTES if route.path.startswith("/api/")]


@pytest.fixture(scope="module")
def description(site):
    return Caller(site.services).signed_in().get("/api/v1/openapi.json").json


def faults(description, path, answer, method="get"):
    """Where an answer departs from what the description promises for its status."""
    response = description["paths"][path][method]["responses"][str(answer.status)]
    if "$ref" in response:
        response = description["components"]["responses"][response["$ref"].rpartition("/")[2]]
    schema = response["content"][answer.headers["content-type"]]["schema"]
    schemas = description["components"]["schemas"]
    closed = {
        name: each | {"additionalProperties": False} if "properties" in each else each
        for name, each in schemas.items()
    }
    validator = Draft202012Validator(schema | {"components": {"schemas": closed}})
    return [error.message for error in validator.iter_errors(answer.json)]


def test_the_description_names_every_route_and_nothing_else(description):
    described = [
        (path, method, body)
        for path, methods in description["paths"].items()
        for method, body in methods.items()
    ]
    assert [(path, method) for path, method, _ in described] == [
        (each.path, each.method.lower()) for each in API_ROUTES
    ]
    assert len({body["operationId"] for _, _, body in described}) == len(described)
    for path, _, body in described:
        in_path = {each["name"] for each in body["parameters"] if each["in"] == "path"}
        assert in_path == set(re.findall(r"{(\w+)}", path))
        assert body["summary"]


def test_every_reference_in_the_description_resolves(description):
    references = set(re.findall(r'"\$ref": "#/components/(\w+)/([^"]+)"', json.dumps(description)))
    assert len(references) > 50
    assert [name for kind, name in references if name not in description["components"][kind]] == []


@pytest.mark.parametrize(
    "route", [each for each in API_ROUTES if each.method == "GET"], ids=lambda route: route.path
)
def test_answers_and_refusals_fit_the_description(site, member, description, route):
    address = site.address_of(route)
    misspelt = address + ("&" if "?" in address else "?") + "limt=1"
    answers = [member.get(address), member.get(misspelt), Caller(site.services).get(address)]
    assert [answer.status for answer in answers] == [200, 400, 401]
    assert [faults(description, route.path, answer) for answer in answers] == [[], [], []]


def test_a_token_that_may_act_does_so_in_its_own_name(own_site, description):
    token = Tokens(own_site.services.table, own_site.services.clock).create("bot", TokenScope.ACT, by="ana")
    caller, incident = Caller(own_site.services, token), f"{API}/incidents/{own_site.broken.id}"
    answers = [
        caller.send("POST", f"{incident}/ack"),
        caller.send("POST", f"{incident}/blame", b'{"nobody": true}'),
        caller.send("POST", f"{incident}/close", b'{"reason": "expected"}'),
    ]
    assert [(each.json["done"], each.json["pending"]) for each in answers] == [
        ("Taken by token bot.", False),
        ("No commit is to blame.", False),
        ("Closed by token bot.", True),
    ]
    assert answers[1].json["incident"]["facts"]["culprit_named_by"] == "token bot"
    path = "/api/v1/repos/{owner}/{name}/incidents/{id}/ack"
    assert faults(description, path, answers[2], "post") == []
    assert caller.get(f"{API}/status").status == 200


@pytest.mark.parametrize(
    ("verb", "body", "status", "cause"),
    [
        ("note", b"[1]", 400, "not a JSON object"),
        ("note", b"[" * 60_000, 400, "not a JSON object"),
        ("note", b"{}", 400, "'text': field required"),
        ("note", b'{"txt": "x", "text": "y"}', 400, "unknown parameter 'txt'"),
        ("note", b" " * 70_000, 413, "over 64,000 bytes"),
        ("blame", b'{"sha": "abcdef1"}', 404, "No commit begins with"),
        ("reopen", b"", 409, "is open"),
        ("bisect", b'{"stop": true}', 409, "not being bisected"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_action_that_cannot_be_done_is_told_why(site, verb, body, status, cause):
    tokens = Tokens(site.services.table, site.services.clock)
    caller = Caller(site.services, tokens.create(secrets.token_hex(4), TokenScope.ACT, by="ana"))
    answer = caller.send("POST", f"{API}/incidents/{site.broken.id}/{verb}", body)
    assert (answer.status, cause in answer.json["error"]) == (status, True), answer.json


def test_a_fault_of_the_stack_during_an_action_is_no_conflict_and_is_not_shown(site, monkeypatch):
    def refuse(*_):
        raise WhyredError("cannot call AWS: the table whyred-prod is gone")

    tokens = Tokens(site.services.table, site.services.clock)
    caller = Caller(site.services, tokens.create(secrets.token_hex(4), TokenScope.ACT, by="ana"))
    monkeypatch.setattr(Store, "handling", refuse)
    answer = caller.send("POST", f"{API}/incidents/{site.broken.id}/ack")
    assert (answer.status, "whyred-prod" in answer.text) == (500, False)


def test_status_says_what_is_broken_and_how_fresh_that_is(site, member):
    status = member.get(f"{API}/status").json
    assert status["health"] == "broken"
    assert [incident["jobs"] for incident in status["incidents"]] == [[f"CI / {HOSTILE_JOB}"]]
    assert status["freshness"]["last_event_at"] < status["freshness"]["asked_at"]


def test_paging_visits_each_incident_once(site, member):
    first = member.get(f"{API}/incidents?limit=1").json
    second = member.get(f"{API}/incidents?limit=1&cursor={quote(first['next_cursor'])}").json
    assert [each["id"] for each in first["incidents"] + second["incidents"]] == [
        site.broken.id,
        site.fixed.id,
    ]
    assert second["next_cursor"] is None


def test_a_large_grid_comes_in_pages_of_rows(member, monkeypatch):
    whole = member.get(f"{API}/grid").json
    monkeypatch.setattr(grid_view, "MOST_CELLS", 4 * len(whole["commits"]))
    first = member.get(f"{API}/grid").json
    second = member.get(f"{API}/grid?offset={first['next_offset']}").json
    assert (len(first["rows"]), second["next_offset"]) == (4, None)
    assert first["rows"] + second["rows"] == whole["rows"]


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/grid?commits=101", 400, "'commits': input should be less than or equal to 100"),
        ("/grid?commits=many", 400, "'commits': input should be a valid integer"),
        ("/incidents?category=gremlins", 400, "'category': input should be 'test', 'build'"),
        ("/incidents?cursor=x", 400, "cursor"),
        ("/incidents?since=soon", 400, "'soon' is not a length of time"),
        ("/flakes?page=2", 400, "unknown parameter 'page'; this takes: limit, offset"),
        ("/history", 400, "'job': field required"),
        ("/search", 400, "text to search for is empty"),
        ("/search?q=" + "x" * 41_000, 400, "over 40,000 characters"),
        ("/jobs/abc/log", 400, "'job_id'"),
        ("/quarantine?format=xml", 400, "'format': input should be 'whyred' or 'pytorch'"),
        ("/jobs/1/log", 404, "No log of job 1"),
        ("/status?branch=mian", 404, "Did you mean main?"),
        ("-admin/status", 404, "heard nothing from acme/widgets-admin"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_the_cause(member, address, status, cause):
    answer = member.get(API + address)
    assert answer.status == status
    assert cause in answer.json["error"]


def test_names_and_choices_may_be_in_any_letter_case(site, member):
    answer = member.get("/api/v1/repos/ACME/Widgets/incidents/?state=Fixed&category=TEST&job=")
    assert [incident["id"] for incident in answer.json["incidents"]] == [site.fixed.id]


@settings(max_examples=300)
@given(st.data())
def test_no_parameter_makes_a_route_fail(site, data):
    route = data.draw(
        st.sampled_from(
            [route for route in ROUTES if route.parameters.model_fields and route.method == "GET"]
        )
    )
    name = data.draw(st.sampled_from(sorted(route.parameters.model_fields)))
    odd = st.one_of(
        st.text(max_size=12), st.integers().map(str), st.sampled_from(["#", "/", "\0", " ", "''"])
    )
    value = data.draw(odd.map(lambda text: quote(text, safe="")) | st.sampled_from(["%ff", "%ed%a0%80", "%"]))
    address = site.address_of(route)
    if f"{{{name}}}" in route.path:
        parts = address.split("/")
        parts[route.path.split("/").index(f"{{{name}}}")] = value
        address = "/".join(parts)
    else:
        address += f"{'&' if '?' in address else '?'}{name}={value}"
    assert Caller(site.services).signed_in().send(route.method, address).status < 500


def test_the_quarantine_list_comes_in_both_forms(blank, description):
    repository = Repository(name="acme/widgets", default_branch="main", url="https://github.com/acme/widgets")
    served = Served(repository=repository, last_event_at=START)
    served_repositories(blank.table, blank.clock).put("acme/widgets", served)
    issue = {"url": f"{repository.url}/issues/7", "is_open": True, "opened_at": START, "updated_at": START}
    stored = Store(blank.table, blank.clock, "acme/widgets").quarantines()
    stored.put(padded(7), Quarantine(issue=7, tests=(QuarantinedTest(test="test_a (__main__.B)"),), **issue))
    stored.put(padded(8), Quarantine(issue=8, job="CI / windows", **issue))
    own, pytorch = map(
        Caller(blank).signed_in().get, (f"{API}/quarantine", f"{API}/quarantine?format=PyTorch")
    )
    assert (own.json["tests"][0]["test"], own.json["jobs"][0]["job"]) == (
        "test_a (__main__.B)",
        "CI / windows",
    )
    assert pytorch.json == {"test_a (__main__.B)": ["7", issue["url"], []]}
    path = "/api/v1/repos/{owner}/{name}/quarantine"
    assert faults(description, path, own) + faults(description, path, pytorch) == []


@pytest.mark.parametrize(("offer", "packed"), [("br, gzip", True), ("gzip;q=0.5", True), ("gzip;q=0", False)])
def test_answers_are_compressed_for_those_who_ask(member, offer, packed):
    answer = member.get(f"{API}/grid", accept_encoding=offer)
    assert ("content-encoding" in answer.headers) == packed
    assert (gzip.decompress(answer.body) if packed else answer.body) == member.get(f"{API}/grid").body


@pytest.mark.parametrize("character", ["x", '"', "é", "\x01"])
def test_the_largest_answer_fits_lambdas_limit(character):
    request = exchange.Request("GET", "/", "", {}, {}, "", False)
    for size in (exchange.MAX_BODY_BYTES, exchange.MAX_BODY_BYTES // 6):
        body = character * (size // len(character.encode()))
        assert len(json.dumps(exchange.Response(body).for_lambda(request))) < 6_000_000


def test_an_answer_too_large_for_lambda_says_what_to_do(member, monkeypatch):
    monkeypatch.setattr(exchange, "MAX_BODY_BYTES", 2_000)
    assert "ask for less" in member.get(f"{API}/grid").json["error"]


@pytest.mark.parametrize(
    ("error", "status"), [(TryLater("table-x9", seconds=7), 503), (KeyError("table-x9"), 500)]
)
def test_a_fault_is_logged_and_not_shown(blank, monkeypatch, capsys, error, status):
    def fail(*_, **__):
        raise error

    caller = Caller(blank).signed_in()
    monkeypatch.setattr(blank.table, "query", fail)
    answer = caller.get("/api/v1/repos")
    assert (answer.status, answer.headers.get("retry-after")) == (status, "7" if status == 503 else None)
    assert "table-x9" not in answer.text
    assert "table-x9" in capsys.readouterr().err


@pytest.mark.parametrize("module", ["slack_requests", "dispatch"])
def test_neither_slack_nor_the_json_api_waits_for_the_template_engine(module):
    code = f"import sys; from whyred_functions.api import handler, {module}; print('jinja2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
