"""Every page in Chromium, over HTTP, on a history whose names, titles and logs are hostile."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import DESKTOP, PHONE
from tests.support.dashboard import HOSTILE_JOB, MARKUP, PAGES, eventful_site
from whyred_cli.host.http import serve_dashboard
from whyred_functions.api.pages import ROUTES
from whyred_functions.runtime.services import use_services

pytestmark = pytest.mark.browser

# The pages on which none of the hostile text belongs.
CALM = ("/flakes", "/flakes/{key}", "/trends", "/runners", "/scorecard", "/experiments")
# WCAG's ratio for each element that holds text, against the nearest background behind it.
FAINT_TEXT = """() => {
  const parts = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => parts(colour).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, index) => sum + v * [0.2126, 0.7152, 0.0722][index], 0.05);
  const ratio = (one, other) => Math.max(one / other, other / one);
  const behind = node => {
    const colour = getComputedStyle(node).backgroundColor;
    return parts(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  return [...document.body.querySelectorAll('*')]
    .filter(node => [...node.childNodes].some(child => child.nodeType === 3 && child.data.trim()))
    .filter(node => ratio(light(getComputedStyle(node).color), light(behind(node))) < 4.5)
    .map(node => node.outerHTML.slice(0, 120));
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with eventful_site(tmp_path_factory.mktemp("site")) as site, serve_dashboard(site.services) as server:
        site.url = server.url
        yield site
    use_services(None)


@pytest.fixture(scope="module")
def tab(browser, site):
    tab = browser.new_page(base_url=site.url)
    tab.complaints = []
    # A breach of the content security policy is a console error.
    tab.on("console", lambda message: tab.complaints.append(message.text))
    tab.on("dialog", lambda dialog: (tab.complaints.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda sent: sent.url.startswith(site.url) or tab.complaints.append(sent.url))
    tab.goto(site.link(site.url))
    return tab


@pytest.fixture
def page(tab):
    tab.set_viewport_size(DESKTOP)
    tab.emulate_media(color_scheme="light")
    tab.complaints.clear()
    yield tab
    assert tab.complaints == []


@pytest.mark.parametrize(
    "route", [each for each in ROUTES if not each.path.endswith(".txt")], ids=lambda route: route.path
)
def test_each_page_is_inert_dated_and_legible_in_both_themes_and_on_a_phone(site, page, route):
    assert page.goto(site.address_of(route)).status == 200
    text = page.inner_text("body")
    assert (MARKUP in text) != route.path.endswith(CALM)
    assert "\u202e" not in page.content()
    assert "event from GitHub" in text
    live = "script, style, [style], [onerror], img:not([src^='/assets/']), [href^='javascript' i]"
    assert (page.locator(live).count(), page.locator("h1").count()) == (0, 1)

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    assert page.evaluate(FAINT_TEXT) == []
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    assert page.evaluate(FAINT_TEXT) == []

    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_link_from_slack_leads_through_sign_in_to_its_incident_without_javascript(browser, site):
    with browser.new_context(java_script_enabled=False) as context:
        page, address = context.new_page(), f"{site.url}{PAGES}/incidents/{site.fixed.id}"
        assert page.goto(address).status == 401
        expect(page.locator("main")).to_contain_text("/whyred dashboard")
        page.goto(site.link(site.url))
        assert page.url == address
        expect(page.locator("h1")).to_have_text("test_rounding fails on main")
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        assert page.goto(address).status == 401


def test_from_the_first_page_to_the_line_that_broke_it(site, page):
    page.goto("/")
    expect(page.locator("h1")).to_have_text("main is broken, by 1 cause")
    expect(page.locator("article")).to_contain_text(site.broken.first_bad.sha[:7])
    page.get_by_role("link", name="Details").click()
    expect(page.locator("mark")).to_contain_text(f"cart.py:3:1: error: {MARKUP}")
    expect(page.locator(".timeline")).to_contain_text(f"Looking {MARKUP}")
    page.get_by_role("link", name="First log").click()
    expect(page.locator("mark")).to_contain_text("cart.py:3:1")
    expect(page.locator("mark")).to_be_in_viewport()
    page.get_by_role("link", name="Start").first.click()
    expect(page.locator("#L1")).to_contain_text("Current runner version")
    page.locator("section").get_by_role("link", name="line").first.click()
    expect(page.locator("mark")).to_be_in_viewport()


def test_a_fixed_incident_tells_its_story(site, page):
    page.goto(f"{PAGES}/incidents")
    page.get_by_label("State").select_option("fixed")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".entry")).to_have_count(1)
    page.locator(".entry .title").click()
    steps = ["Last passed", "First failed", "Last failed", "Incident opened", re.compile("Fixed in .* after")]
    expect(page.locator(".timeline strong")).to_have_text(steps)
    expect(page.locator("section", has=page.get_by_role("heading", name="Suspects"))).to_contain_text(
        "Round half up #41 by dev-3"
    )


def test_each_cause_in_the_grid_has_its_own_letter_and_colour(page):
    page.goto(f"{PAGES}/grid")
    looks = "cells => cells.map(cell => [cell.innerText, getComputedStyle(cell).backgroundColor])"
    hostile, rounding = (
        page.locator("tbody tr", has_text=job).locator("td.f a").evaluate_all(looks)
        for job in ("lint", "CI / test")
    )
    assert ([letter for letter, _ in hostile], [letter for letter, _ in rounding]) == (["A", "A"], ["B", "B"])
    assert hostile[0][1] == hostile[1][1] != rounding[0][1]
    expect(page.locator("tbody tr", has_text="network").locator("td.r")).to_have_count(3)
    expect(page.locator(".causes li").nth(1)).to_contain_text("test_rounding")
    page.locator("td.f a", has_text="B").first.click()
    expect(page.locator("h1")).to_have_text("CI / test (2/2)")


def test_the_grids_filters_narrow_it_and_keep_what_was_typed(page):
    page.goto(f"{PAGES}/grid")
    rows = page.locator("tbody th")
    expect(rows).to_have_count(6)
    page.get_by_label("Only failing").check()
    page.get_by_label("Category").select_option("test")
    page.get_by_role("button", name="Filter").click()
    expect(rows).to_have_text(["CI / network", "CI / test"])
    page.get_by_role("link", name="Clear").click()
    page.get_by_role("searchbox").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(rows).to_have_text([f"CI / {HOSTILE_JOB}"])
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)


def test_older_commits_follow_on_from_the_newer(page):
    page.goto(f"{PAGES}/grid")
    every = page.locator("thead a").all_inner_texts()
    page.goto(f"{PAGES}/grid?commits=3")
    page.get_by_role("link", name="Older commits").click()
    expect(page.locator("thead a")).to_have_text(every[3:6])


def test_search_finds_a_past_cause_and_its_fix(site, page):
    page.goto(f"{PAGES}/search")
    page.get_by_role("searchbox").fill("test_rounding")
    page.keyboard.press("Enter")
    expect(page.locator(".entry")).to_contain_text(f"Fixed in {site.fixed.fixed.sha[:7]}")


def test_a_flake_lists_the_runs_that_showed_it(page):
    page.goto(f"{PAGES}/flakes")
    page.get_by_role("link", name="test_reconnects").click()
    expect(page.get_by_text("Failed, then passed on a re-run")).to_have_count(3)


def test_each_chart_draws_its_bars(page):
    page.goto(f"{PAGES}/trends")
    for name in ("Green rate by day", "Median time to green by day", "test failures by day"):
        box = page.get_by_role("img", name=name).locator("rect:not(.rest)").bounding_box()
        assert min(box["width"], box["height"]) > 5


def test_slack_messages_show_as_first_posted_with_their_threads(page):
    page.goto(f"{PAGES}/slack")
    message = page.locator("article", has_text="test_rounding")
    expect(message.locator("h2").first).to_contain_text("test_rounding fails")
    expect(message.locator(".replies .post").last).to_contain_text("Fixed")
    assert "*" not in message.inner_text()
    assert page.locator(".post .badge").count() == 0  # the log's <!channel> mentions nobody
