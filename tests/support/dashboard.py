"""A replayed history with something for every page, and a caller of the api function."""

import base64
import json
import re
import shutil
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode, urlsplit

from tests.support import failures
from tests.support.history import CI, History, Result, Workflow, cancelled, failed, skipped
from tests.support.oncall import perform
from tests.support.pipeline import pipeline
from whyred.oncall import access
from whyred.oncall.questions import flakes, incidents
from whyred.oncall.questions.reader import open_reader
from whyred_cli.browse import keep_slack_messages
from whyred_cli.host.events import url_event
from whyred_cli.host.state import open_state
from whyred_functions.api.handler import handler
from whyred_functions.runtime.services import use_services

HOST = "ci.example.com"
PAGES, API = "/r/acme/widgets", "/api/v1/repos/acme/widgets"

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>{{ 7*7 }}"
HOSTILE_JOB = f"lint {MARKUP}"
HOSTILE_ERROR = f"src/widgets/cart.py:3:1: error: {MARKUP} <!channel> <javascript:alert(3)|x> \u202eevil"
HOSTILE = failures.plain(
    HOSTILE_ERROR, "W" * 900, step="Build", change={"src/widgets/cart.py": "@@ -1 +1 @@\n+x"}
)
ROUNDING = failures.pytest_assertion("pricing", "test_rounding")
WOBBLY = failures.pytest_assertion("sync", "test_reconnects")
DOCS = Workflow(12, "Docs")


def eventful_history():
    """A fixed incident, a flake, a failing pull request, and an open incident full of hostile text."""
    history = History()
    green = dict.fromkeys(("test (1/2)", "test (2/2)", "network", HOSTILE_JOB), Result())
    history.step(green)
    history.run(DOCS, {"spell": Result(), "publish": skipped(), "links": cancelled()})
    history.commit("Round half up", ROUNDING.change, author="dev-3", pull=41)
    history.step(green | {"test (2/2)": failed(ROUNDING)}, times=2, minutes=20)
    for _ in range(3):
        history.push()
        attempt = history.run(CI, green | {"network": failed(WOBBLY)})
        history.wait(20)
        history.rerun(attempt, {"network": Result()})
        history.wait(20)
    history.commit(f"Tidy {MARKUP}", HOSTILE.change)
    chatter = {"Build": [f"compiling unit {number}" for number in range(700)]}
    history.step(green | {HOSTILE_JOB: failed(HOSTILE, output=chatter)}, times=2, minutes=20)
    history.run(CI, green | {HOSTILE_JOB: failed(HOSTILE)}, pull=history.pull_request(42))
    return history


@contextmanager
def eventful_site(folder):
    """The history's state, and its names for what the routes take."""
    with pipeline(eventful_history(), folder, state=folder / "state", reconcile=False) as run:
        run.run()
        keep_slack_messages(run)
        (broken,) = [each for each in run.workspace().store.incidents().query() if not each.ending]
        perform(run.services, "note", id=broken.id, text=f"Looking {MARKUP}")
        perform(run.services, "pick", id=broken.id, line=str(line_of_the_error(run.services, broken)))
    with closing(open_state(folder / "state")) as services:
        reader = open_reader(services.table, services.clock, services.config)
        (fixed,) = incidents.list_incidents(reader, incidents.IncidentFilter(state="fixed")).incidents
        (flake,) = flakes.ranked_flakes(reader).flakes
        yield Site(services, broken, fixed, flake)


def line_of_the_error(services, incident):
    reader = open_reader(services.table, services.clock, services.config)
    return incidents.incident_story(reader, incident.id).failure.line_number


@dataclass
class Site:
    services: object
    broken: object
    fixed: object
    flake: object

    @contextmanager
    def copy(self, folder):
        """One that a test may act on."""
        with closing(open_state(shutil.copytree(self.services.folder, folder / "state"))) as services:
            yield replace(self, services=services)

    def address_of(self, route):
        """One at which the route has something to show."""
        path = route.path.format(
            owner="acme",
            name="widgets",
            file="whyred.css",
            id=self.broken.id,
            key=quote(self.flake.key, safe=""),
            job_id=self.broken.sample.job_id,
            run_id=self.broken.sample.run_id,
            number=42,
            sha=self.broken.first_bad.sha,
        )
        return path + {"history": "?job=lint", "search": "?q=cart"}.get(path.rpartition("/")[2], "")

    def link(self, base=f"https://{HOST}", user="dev-1"):
        return access.sign_in_link(
            base, access.session_key(self.services.secrets), user, self.services.clock()
        )


class Caller:
    """Sends Function URL events to the handler, and keeps cookies as a browser does."""

    def __init__(self, services, token=None, host=HOST):
        self.services, self.cookies = services, {}
        self.headers = {"Host": host} | ({"Authorization": f"Bearer {token}"} if token else {})

    def signed_in(self):
        key = access.session_key(self.services.secrets)
        assert self.get(access.sign_in_link("", key, "dev-1", self.services.clock())).status == 303
        return self

    def submit(self, address, **fields):
        """Sends a form, with the token that the session's pages hold."""
        token = re.search(
            r'name="csrf" value="([^"]+)"', self.get(f"{PAGES}/incidents/{self._any_incident()}").text
        )[1]
        return self.send("POST", address, urlencode({"csrf": token, **fields}).encode())

    def _any_incident(self):
        return self.get(f"{API}/incidents").json["incidents"][0]["id"]

    def get(self, address, **headers):
        return self.send("GET", address, **headers)

    def send(self, method, address, body=b"", **headers):
        target = address.removeprefix(f"https://{urlsplit(address).netloc}")
        sent = self.headers | {name.replace("_", "-"): value for name, value in headers.items()}
        pairs = [*sent.items(), *(("Cookie", f"{name}={value}") for name, value in self.cookies.items())]
        use_services(self.services)
        try:
            answer = Answer(handler(url_event(method, target, pairs, body), None))
        finally:
            use_services(None)
        for cookie in answer.raw["cookies"]:
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies = {key: kept for key, kept in (self.cookies | {name: value}).items() if kept}
        return answer


class Answer:
    def __init__(self, raw):
        self.raw, self.status, self.headers = raw, raw["statusCode"], raw["headers"]
        self.body = base64.b64decode(raw["body"]) if raw["isBase64Encoded"] else raw["body"].encode()

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)
