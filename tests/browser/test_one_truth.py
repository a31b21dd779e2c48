"""The pages must not contradict each other, on histories where they easily could."""

import re
import shlex
from itertools import combinations
from secrets import token_hex
from urllib.parse import quote

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from tests.browser.chromium import DESKTOP, PHONE
from tests.support.dashboard import PAGES
from tests.support.history import History, Result, failed
from tests.support.pipeline import pipeline
from tests.support.tangled import RELANDED, RELEASE, Tangle, tangle
from whyred_cli.host.http import serve_dashboard
from whyred_cli.main import main
from whyred_functions.runtime.services import use_services

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site():
    with tangle().opened() as site, serve_dashboard(site.services) as server:
        site.url = server.url
        yield site
    use_services(None)


@pytest.fixture(scope="module")
def tab(browser, site):
    with browser.new_context(base_url=site.url) as context:
        tab = context.new_page()
        tab.goto(site.link())
        yield tab


@pytest.fixture
def page(tab):
    tab.set_viewport_size(DESKTOP)
    return tab


def open_incident(page, site, words):
    page.goto(f"{PAGES}/incidents/{site.incident(words).id}")


def row(page, job):
    return page.locator("tbody tr", has=page.locator("th", has_text=job))


def legend(page):
    entries = page.locator(".causes li")
    return dict(
        zip(
            entries.locator(".key").all_inner_texts(),
            entries.locator("a.plain").all_inner_texts(),
            strict=True,
        )
    )


def search(page, text):
    page.goto(f"{PAGES}/search")
    page.get_by_role("searchbox").focus()
    page.keyboard.insert_text(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_a_relapse_shows_each_episode_and_counts_only_red_time(site, page):
    revert, fix = site.shas["revert"][:7], site.shas["fix"][:7]
    standing = f"Fixed in {fix} after 1 h 30 min; red for 2 h 30 min in 2 episodes"
    open_incident(page, site, "cart_total")
    expect(page.locator("#standing")).to_have_text(standing)
    steps = [step for step in page.locator(".timeline strong").all_inner_texts() if step != "Incident opened"]
    first_fix, second_fix = f"Fixed by a revert in {revert} after 1 h", f"Fixed in {fix} after 1 h 30 min"
    assert steps == ["First failed", first_fix, "Failed again", "Last failed", second_fix]
    page.goto(f"{PAGES}/incidents")
    expect(page.locator(".entry", has_text="cart_total")).to_contain_text(standing)
    page.goto(f"{PAGES}/slack")
    for words in (first_fix, standing):
        expect(page.locator("main")).to_contain_text(words)
    page.goto(f"{PAGES}/trends")
    expect(page.locator(".figures .card", has_text="Breaks fixed")).to_contain_text("4")
    expect(page.locator(".figures .card", has_text="Longest")).to_contain_text("1 h 30 min")


def test_an_outage_is_never_fixed_in_a_commit(site, page):
    outage = site.incident("mirror.example.com")
    for address in (
        f"/incidents/{outage.id}",
        "/incidents?category=infra",
        "/search?q=mirror",
        "/grid?category=infra",
    ):
        page.goto(PAGES + address)
        expect(page.locator("main")).to_contain_text("Passing again after")
        expect(page.locator("main")).not_to_contain_text(f"in {site.shas['outage over'][:7]}")
    page.goto(f"{PAGES}/commits/{site.shas['outage over']}")
    expect(page.locator("main")).not_to_contain_text("Fixed by this commit")


def test_every_cause_of_a_red_job_has_a_mark_a_legend_entry_and_a_filter(page):
    page.goto(f"{PAGES}/grid")
    marks, titles = row(page, "CI / test").locator("td").first.locator("a").all_inner_texts(), legend(page)
    for words in ("test_tax", "TestRates", "F821"):
        assert [words in titles[mark] for mark in marks].count(True) == 1
    page.locator(".causes li", has_text="F821").get_by_role("link", name="only its jobs").click()
    expect(page.locator("tbody th")).to_have_text(["CI / test"])
    page.goto(f"{PAGES}/grid?category=lint")
    expect(page.locator("tbody th")).to_have_text(["CI / test"])


def test_green_without_testing_and_allowed_to_fail_look_different(page):
    page.goto(f"{PAGES}/grid")
    looks = "cell => [getComputedStyle(cell).backgroundColor, getComputedStyle(cell).outlineStyle]"
    cells = [
        row(page, "CI / docs").get_by_title("without passing the step").first,
        row(page, "CI / build").locator("td").first,
        row(page, "CI / beta").get_by_title("Allowed to fail"),
        row(page, "CI / docs").get_by_title("test_examples").first,
    ]
    assert len({tuple(cell.evaluate(looks)) for cell in cells}) == 4
    expect(page.locator(".legend")).to_contain_text("green without testing")
    expect(page.locator(".legend")).to_contain_text("allowed to fail")


@pytest.mark.parametrize(
    ("typed", "found"), [("test (2/2)", "CI / test"), ("22.04", "CI / docs (ubuntu-24.04)")]
)
def test_the_grid_finds_a_job_by_a_shards_or_a_former_name(page, typed, found):
    page.goto(f"{PAGES}/grid?commits=100")
    page.get_by_role("searchbox").fill(typed)
    page.keyboard.press("Enter")
    expect(page.locator("tbody th")).to_have_text([found])


def test_filters_survive_paging_and_filtering_keeps_the_page(page):
    page.goto(f"{PAGES}/grid?commits=9&workflow=Nightly&failing=true")
    page.get_by_role("link", name="Older commits").click()
    expect(page.locator("tbody th")).to_have_text(["Nightly / soak"])
    older = page.locator("thead a").all_inner_texts()
    page.get_by_label("Category").select_option("test")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("thead a")).to_have_text(older)
    page.get_by_role("link", name="Older commits").click()
    expect(page.get_by_label("Workflow")).to_have_value("Nightly")
    expect(page.get_by_label("Category")).to_have_value("test")
    expect(page.get_by_label("Only failing")).to_be_checked()


def test_a_filter_changes_no_letter(page):
    page.goto(f"{PAGES}/grid")
    unfiltered = legend(page)
    page.goto(f"{PAGES}/grid?job=docs")
    assert 0 < len(legend(page)) < len(unfiltered)
    assert legend(page).items() <= unfiltered.items()


def test_an_old_incident_is_found_in_the_grid(site, page):
    open_incident(page, site, "cart_total")
    page.get_by_role("link", name="In the grid").click()
    expect(row(page, "CI / build").get_by_title("cart_total")).to_have_count(5)
    page.get_by_role("link", name="Newest commits").click()
    expect(page.get_by_text("No job matches")).to_be_visible()


@pytest.mark.parametrize(
    ("commit", "heading", "incident"),
    [
        ("suspect", "In the range of suspects", "round_half"),
        ("range fixed", "Fixed by this commit", "round_half"),
        ("break", "First seen on this commit", "cart_total"),
        ("revert", "Fixed by this commit", "cart_total"),
        ("fix", "Fixed by this commit", "cart_total"),
    ],
)
def test_a_commits_page_has_its_ended_incidents(site, page, commit, heading, incident):
    page.goto(f"{PAGES}/commits/{site.shas[commit]}")
    expect(page.locator("section", has_text=heading)).to_contain_text(incident)


def test_a_commits_page_shows_the_failure_that_the_grid_shows_and_links_its_flake(site, page):
    page.goto(f"{PAGES}/commits/{site.shas['flaked 0']}")
    expect(page.locator("main")).not_to_contain_text("None is known to have failed")
    expect(page.locator("article .badge").first).to_have_text("Flaky")
    page.get_by_role("link", name="Its flake").click()
    expect(page.locator("h1")).to_have_text("test_race")


def test_a_flakes_earlier_failures_are_labelled_in_its_jobs_history_and_their_logs(page):
    page.goto(f"{PAGES}/history?job=sync")
    expect(page.get_by_role("link", name="Flaky")).to_have_count(3)
    page.get_by_role("link", name="test_race").last.click()
    page.get_by_role("link", name="Flaky").click()
    expect(page.locator("h1")).to_have_text("test_race")


def test_a_failure_without_a_change_is_not_called_new(site, page):
    page.goto(f"{PAGES}/commits/{site.shas['unchanged']}")
    expect(page.locator("article").first).to_contain_text("No code changed")
    assert "New" not in page.locator(".badge").all_inner_texts()


@pytest.mark.parametrize("kind", ["sha", "id", "excerpt", "block"])
def test_search_finds_an_incident_by(site, page, kind):
    incident = site.incident("cart_total")
    chatter = [
        f"2026-03-09T10:00:00.0000000Z [{number}/99] Linking the target unit_{number}" for number in range(40)
    ]
    error = incident.cause.line.replace(":211:", ":305:")
    texts = {
        "sha": site.shas["reland"],
        "id": incident.id,
        "excerpt": "return cart_total(input);",
        "block": "\n".join([*chatter, error, "ninja: build stopped"]),
    }
    search(page, texts[kind])
    expect(page.locator(f".entry a[href$='{incident.id}']")).to_be_visible()


def test_search_finds_a_runner(page):
    search(page, "builder-2")
    page.locator(".entry").get_by_role("link", name="builder-2").click()
    expect(page.locator("tbody td:first-child")).to_have_text(["builder-2"])


def test_a_suspects_pull_request_leads_to_its_incident(page):
    search(page, "#123")
    expect(page.locator("h1")).to_have_text("Pull request #123")
    expect(page.locator(".entry")).to_contain_text("round_half")


@pytest.mark.parametrize("address", ["/search?q=+", "/search?q=%3F%3F", "/grid?job=+", "/incidents?job=+"])
def test_a_space_or_a_stray_sign_is_no_bad_request(page, address):
    assert page.goto(PAGES + address).status == 200


def test_search_does_not_match_part_of_a_signature(site, page):
    search(page, site.incident("cart_total").key[5:10])
    expect(page.get_by_text("Not seen before")).to_be_visible()


def test_a_causes_link_opens_the_log_at_that_cause_and_the_log_can_be_downloaded(page):
    for words, line in (("TestRates", "a short result"), ("F821", "F821")):
        page.goto(f"{PAGES}/grid")
        row(page, "CI / test").get_by_title(words).first.click()
        expect(page.locator("#cause")).to_contain_text(line)
        expect(page.locator("#cause")).to_be_in_viewport()
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").click()
    lines = started.value.path().read_text().splitlines()
    assert (len(lines), lines[0][:15]) == (page.locator(".log li").count(), "Current runner ")


def test_failing_jobs_are_listed_before_fixed_ones(site, page):
    open_incident(page, site, "test_tax")
    expect(page.locator("#jobs li")).to_have_text(
        [re.compile(r"failing\s+CI / test"), re.compile(r"fixed\s+CI / sync")]
    )


def test_a_category_link_keeps_its_period(page):
    page.goto(f"{PAGES}/trends?days=7")
    page.get_by_role("link", name="build", exact=True).click()
    expect(page.get_by_label("Opened within")).to_have_value("7d")


def test_on_a_phone_every_open_cause_has_a_line_on_the_first_screen(page):
    page.set_viewport_size(PHONE)
    page.goto(PAGES)
    lines = page.get_by_role("list", name="Open causes").get_by_role("link").all()
    assert len(lines) == page.locator("article").count() == 5
    for line in lines:
        expect(line).to_be_in_viewport(ratio=1)


def test_on_a_phone_no_two_labels_of_a_chart_overlap(browser, tmp_path):
    history = History()
    for day in range(7):
        history.step({"test": Result()}, minutes=60)
        if day % 3:
            history.step({"test": failed(RELANDED)}, times=2, minutes=335)
        history.step({"test": Result()}, minutes=0)
        history.wait(24 * 60 - 60 - (670 if day % 3 else 0))
    boxes = "texts => texts.map(text => text.getBoundingClientRect().toJSON())"
    with pipeline(history, tmp_path, reconcile=False) as run, serve_dashboard(run.run().services) as server:
        page = browser.new_page(viewport={**PHONE, "width": 340})
        page.goto(Tangle(run.services, {}, server.url).link())
        page.goto(f"{server.url}{PAGES}/trends?days=7")
        charts = [chart.locator("text").evaluate_all(boxes) for chart in page.locator("svg").all()]
        page.close()
    assert len(charts[0]) >= 13
    for one, other in (pair for labels in charts for pair in combinations(labels, 2)):
        beside = one["right"] <= other["left"] or other["right"] <= one["left"]
        assert beside or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]


def test_signing_in_keeps_the_branch_and_so_does_every_tab(browser, site):
    with browser.new_context(base_url=site.url) as context:
        page = context.new_page()
        assert page.goto(f"{PAGES}?branch={RELEASE}").status == 401
        page.goto(site.link())
        expect(page.locator("h1")).to_have_text(f"{RELEASE} is green")
        tabs = page.get_by_role("navigation", name="Pages").get_by_role("link")
        for name in [*tabs.all_inner_texts()[1:], "Status"]:
            tabs.get_by_text(name, exact=True).click()
            assert quote(RELEASE, safe="") in page.url, name
        expect(page.locator("h1")).to_have_text(f"{RELEASE} is green")


def test_a_log_too_large_to_download_suggests_a_command_that_works_as_shown(site, page, monkeypatch):
    monkeypatch.setattr(
        "whyred_functions.api.pages.logs.log_lines", lambda *_: iter(lambda: token_hex(999), "")
    )
    page.goto(f"{PAGES}/jobs/{site.incident('test_tax').sample.job_id}/log.txt")
    monkeypatch.undo()
    (command,) = re.findall("`whyred (.*)`", page.inner_text("main"))
    assert "test_tax" in CliRunner().invoke(main, shlex.split(command)).stdout
