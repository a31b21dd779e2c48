"""Every action and correction, through the dashboard's forms, at a desktop's size and a phone's."""

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import DESKTOP, PHONE
from tests.support.dashboard import MARKUP, PAGES
from tests.support.oncall import reader_of
from tests.support.pipeline import take_messages
from tests.support.tangled import tangle
from whyred.experiments.service.records import requests
from whyred.flakes.service.quarantines import filings
from whyred.messages.notices import Notice
from whyred.model.blame import BisectionReport
from whyred.ports.storage import QueueName
from whyred_cli.browse import derive_what_was_asked
from whyred_cli.host.http import serve_dashboard
from whyred_functions.runtime.services import use_services

pytestmark = pytest.mark.browser


class Person:
    def __init__(self, page, site):
        self.page, self.site = page, site

    def visits(self, address):
        self.page.goto(self.site.url + PAGES + address)

    def opens(self, words):
        self.visits(f"/incidents/{self.site.incident(words).id}")

    def presses(self, button, within=None):
        """Then waits for `track`, as the page's own reload does."""
        with self.page.expect_navigation() as arrived:
            (within or self.page).get_by_role("button", name=button, exact=True).click()
        assert arrived.value.status == 200, self.page.inner_text("main")
        if "done=" in self.page.url:
            expect(self.page.get_by_role("status")).to_contain_text("Done.")
            derive_what_was_asked(self.site.services)
            self.page.goto(self.page.url.partition("?")[0])
        assert self.page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")

    def types(self, label, text, button):
        self.page.get_by_label(label).fill(text)
        self.presses(button)

    def sees(self, text, where="main"):
        expect(self.page.locator(where)).to_contain_text(text)


@pytest.fixture(scope="module", params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def tab(browser, request):
    with browser.new_context(viewport=request.param, java_script_enabled=False) as context:
        yield context.new_page()


@pytest.fixture
def ana(tab, tmp_path):
    with tangle().copy(tmp_path) as site, serve_dashboard(site.services) as server:
        site.url = server.url
        tab.goto(site.link("ana"))
        yield Person(tab, site)
    use_services(None)


def test_taking_assigning_snoozing_and_noting_show_on_the_first_page_and_in_lists(ana):
    ana.presses("Take it", ana.page.locator("article", has_text="TestRates"))
    expect(ana.page.locator("article", has_text="TestRates")).to_contain_text("Taken by ana")
    ana.opens("TestRates")
    ana.types("Assign to", "bo", "Assign")
    ana.sees("Assigned to bo", ".timeline")
    ana.page.get_by_label("Snooze for").select_option("1 day")
    ana.presses("Snooze")
    ana.sees("Snoozed until")
    ana.presses("End the snooze")
    ana.types("Note", f"Looking {MARKUP}", "Add the note")
    for address, entry in (("", "article"), ("/incidents", ".entry")):
        ana.visits(address)
        shown = ana.page.locator(entry, has_text="TestRates")
        expect(shown).to_contain_text("taken by bo", ignore_case=True)
        expect(shown).to_contain_text(f"Looking {MARKUP}")
        expect(shown).not_to_contain_text("Snoozed")
    ana.opens("TestRates")
    ana.presses("Undo")
    ana.sees("Taken by ana")
    ana.presses("Let go")
    ana.sees("Nobody has taken it")
    ana.presses("Re-run")
    notices = take_messages(ana.site.services, QueueName.NOTIFY, Notice)
    assert [each.by for each in notices if each.kind == "rerun_requested"] == ["ana"]


def test_closing_comes_last_with_its_duration_and_can_be_reopened(ana):
    ana.opens("test_leap_day")
    ana.types("Reason for closing", "Expected until March", "Close")
    ana.sees("Closed by ana after 7 h", "#standing")
    expect(ana.page.locator(".timeline li").last).to_contain_text("Closed by ana after 7 h")
    ana.presses("Reopen")
    ana.sees("Failing in 1 job", "#standing")
    ana.presses("Undo")
    ana.sees("Closed by ana", "#standing")


def test_the_culprit_can_be_confirmed_changed_cleared_and_restored(ana):
    shas = {name: sha[:7] for name, sha in ana.site.shas.items()}
    ana.opens("TestRates")
    ana.presses("No commit did it")
    ana.sees("No commit is to blame, says ana", "#suspects")
    ana.presses("Undo")
    ana.presses("Confirm the suspect")
    ana.sees(f"Culprit {shas['shipping']}", "#suspects")
    ana.types("The culprit is", shas["orders"], "Name it")
    ana.sees(f"Culprit {shas['orders']}", "#suspects")
    ana.sees(f"git revert {shas['orders']}", "#suspects")
    ana.visits("/scorecard")
    ana.sees(f"It named {shas['shipping']}, but {shas['orders']} was named by a person")


def test_incidents_can_be_merged_and_split_and_both_undone(ana):
    lint, rates = ana.site.incident("F821").id, ana.site.incident("TestRates").id
    ana.opens("F821")
    ana.page.get_by_label("Merge into").select_option(rates)
    ana.presses("Merge")
    ana.sees(f"Merged {lint} into this incident", ".timeline")
    ana.sees("2 causes")
    ana.visits(f"/incidents/{lint}")
    ana.sees(f"Merged into incident {rates}", "#standing")
    ana.presses("Undo the merge")
    ana.sees("Failing in 1 job", "#standing")

    ana.opens("test_tax")
    ana.presses("Split off", ana.page.locator("li", has_text="test_totals:"))
    ana.sees("test_tax fails", "h1")
    assert ana.site.incident("test_totals").ending is None
    ana.presses("Undo")
    ana.sees("test_tax and 1 more test fail", "h1")


def test_a_picked_line_becomes_the_error_and_offers_a_rule(ana):
    ana.opens("test_tax")
    ana.types("The right line is", "collecting item 2", "Pick it")
    ana.sees('pattern = "collecting item \\\\d+"')
    ana.sees("With it: collecting item")
    ana.page.get_by_role("link", name="Back to the incident").click()
    ana.sees("collecting item 2", "mark")
    ana.presses("Undo")
    ana.sees("orders mismatch", "mark")


def test_a_test_can_be_marked_either_way_and_quarantined(ana):
    ana.visits("/flakes/test_race")
    ana.presses("It is not flaky")
    ana.sees("Nothing is known to be flaky")
    ana.sees("is not flaky says ana")
    ana.presses("Undo the mark")
    ana.sees("test_race", "tbody")

    ana.opens("test_leap_day")
    ana.presses("Quarantine")
    (filing,) = [each for each in filings(reader_of(ana.site.services).store).query() if each.requested_by]
    assert (filing.requested_by, filing.test.test) == ("ana", "tests/test_clock.py::test_leap_day")
    ana.presses("It is flaky")
    ana.sees("Marked as flaky by ana")
    ana.presses("Undo the mark")
    ana.sees("Failing in 1 job", "#standing")
    ana.presses("It is flaky")
    ana.visits("/flakes")
    ana.page.get_by_role("link", name="test_leap_day").click()
    ana.sees("Marked as flaky by ana")


def test_a_bisection_can_be_started_and_stopped_and_a_revert_requested(ana):
    store, lint = reader_of(ana.site.services).store, ana.site.incident("F821").id
    ana.opens("F821")
    ana.presses("Bisect")
    assert requests(store).get(lint).start_bisection.by == "ana"

    running = BisectionReport(state="running", commits=2, remaining=(ana.site.shas["lint"],))
    stored = store.incidents().get(lint)
    found = stored.investigation.model_copy(update={"bisection": running})
    store.incidents().put(lint, stored.model_copy(update={"investigation": found}))
    ana.opens("F821")
    ana.sees("Bisecting: 1 of 2 commits left")
    ana.presses("Stop bisecting")
    assert requests(store).get(lint).stop_bisection.by == "ana"

    ana.types("The culprit is", ana.site.shas["lint"][:7], "Name it")
    ana.presses("Prepare a revert")
    asked = requests(store).get(lint)
    assert (asked.revert.by, asked.revert_sha) == ("ana", ana.site.shas["lint"])


def test_a_refused_correction_says_why_and_leads_back(ana):
    ana.opens("TestRates")
    ana.page.get_by_label("The culprit is").fill("abcdef1")
    ana.page.get_by_role("button", name="Name it").click()
    ana.sees("No commit begins with abcdef1")
    ana.page.get_by_role("link", name="Back to the incident").click()
    ana.sees("TestRates fails", "h1")
