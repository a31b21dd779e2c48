"""What the pages say in states that the browser tests' history does not reach."""

import re
from datetime import date, timedelta
from html import unescape
from urllib.parse import quote

import pytest

from tests.support import failures
from tests.support.dashboard import PAGES, ROUNDING, Caller
from tests.support.history import CI, START, History, Result, failed, write_recording
from tests.support.oncall import reader_of
from tests.support.pipeline import pipeline
from whyred.adapters.slack import markup
from whyred.model.repository import Repository, Served
from whyred.oncall.actions import ActionContext, take
from whyred.oncall.questions.trends import Day, figures
from whyred.store.partitions import served_repositories
from whyred_functions.api import charts
from whyred_functions.api.message_preview import TextRun, spans


def words(answer):
    assert answer.status == 200, answer.text
    return " ".join(unescape(re.sub("<[^>]*>", "", answer.text)).split())


def test_every_link_on_every_page_leads_somewhere(member):
    waiting, seen, kinds = [PAGES, f"{PAGES}/pulls/42"], set(), set()
    while waiting:
        address = waiting.pop()
        answer = member.get(address)
        assert answer.status in (200, 303), address
        for link in map(unescape, re.findall(r'href="([/?][^"#]*)', answer.text)):
            target = address.partition("?")[0] + link if link.startswith("?") else link
            # One commit, run or line is as good as the next.
            if (kind := re.sub(r"[0-9a-f]{8,}|\d+", "", target)) not in seen:
                seen.add(kind)
                waiting.append(target)
        kinds.add([*address.partition("?")[0].split("/"), "", "", ""][4])
    assert kinds >= {"grid", "incidents", "flakes", "trends", "history", "jobs", "runs", "pulls", "commits"}


@pytest.mark.parametrize(
    ("pasted", "page"),
    [
        ("#42", "/pulls/42"),
        ("https://github.com/Acme/Widgets/pull/42/files", "/pulls/42"),
        ("https://github.com/acme/widgets/actions/runs/7/attempts/2", "/runs/7?attempt=2"),
        ("https://github.com/acme/widgets/actions/runs/7/job/8", "/jobs/8/log"),
        ("https://github.com/acme/widgets/commit/abcdef1", "/commits/abcdef1"),
        ("https://github.com/acme/other/pull/42", None),
        ("https://example.org/acme/widgets/", None),
    ],
)
def test_an_address_pasted_into_the_search_opens_its_page(member, pasted, page):
    answer = member.get(f"{PAGES}/search?q={quote(pasted, safe='')}")
    assert answer.headers.get("location") == (page and PAGES + page)


def test_a_commit_on_which_nothing_ran_still_leads_to_github(member):
    page = member.get(f"{PAGES}/commits/{'a' * 40}")
    assert "No results" in words(page)
    assert f"https://github.com/acme/widgets/commit/{'a' * 40}" in page.text
    assert member.get(f"{PAGES}/commits/aaaaaaa").status == 404


def test_before_any_event_the_first_page_says_so(blank):
    assert "No data yet" in words(Caller(blank).signed_in().get("/"))


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("", "main has no recent results"),
        ("/grid", "No job has finished on main yet"),
        ("/incidents", "No incidents"),
        ("/flakes", "Nothing is known to be flaky"),
        ("/trends", "No run finished in this period"),
        ("/search?q=timeout", "Not seen before"),
        ("/slack", "Only for replays"),
    ],
)
def test_a_repository_without_results_is_not_called_green(blank, page, expected):
    repository = Repository(name="acme/widgets", default_branch="main", url="https://github.com/acme/widgets")
    served = Served(repository=repository, last_event_at=START - timedelta(minutes=12))
    served_repositories(blank.table, blank.clock).put("acme/widgets", served)
    text = words(Caller(blank).signed_in().get(PAGES + page))
    assert expected in text
    assert "Last event from GitHub 12 min ago" in text


def test_the_verdict_follows_the_branch_and_silence_ends_green(tmp_path):
    history, moments = History(), []
    for result in (Result(), failed(ROUNDING), failed(ROUNDING), Result()):
        history.step({"test": result})
        moments.append(history.now - timedelta(minutes=1))
    verdicts = []
    with pipeline(history, tmp_path, reconcile=False) as run:
        for moment in [*moments, history.now + timedelta(days=2)]:
            run.run_until(moment)
            page = Caller(run.services).signed_in().get(PAGES)
            verdicts.append(" ".join(re.search("<h1>(.*?)</h1>", page.text, re.S)[1].split()))
    assert verdicts == [
        "main is green",
        "main has a failure, but is not known to be broken",
        "main is broken, by 1 cause",
        "main is green",
        "main has no recent results",
    ]
    assert "This may be out of date" in words(page)


def test_a_job_marked_unstable_is_listed_without_breaking_the_branch(tmp_path):
    history = History(writers=["dev-1"])
    history.step({"windows": Result()})
    history.issue(7, title="UNSTABLE CI / windows")
    history.step({"windows": failed(ROUNDING)}, times=3)
    with pipeline(history, tmp_path, reconcile=False) as run:
        text = words(Caller(run.run().services).signed_in().get(PAGES))
    assert "not known to be broken" in text
    assert "Failing, but marked UNSTABLE 3 in a row CI / windows" in text


def test_several_repositories_and_branches_are_listed_worst_first(tmp_path):
    calm, troubled = History(1, repository="acme/apples"), History(2)
    calm.step({"test": Result()})
    troubled.step({"test": Result()})
    troubled.switch("release/1.0")
    troubled.step({"test": Result()})
    troubled.switch("main")
    troubled.step({"test": failed(failures.DISK_FULL, ROUNDING)}, times=3)
    config = '[[repositories]]\nname = "*"\nbranches = ["main", "release/*"]'
    with pipeline(None, write_recording(tmp_path, calm, troubled), config=config, reconcile=False) as run:
        caller = Caller(run.run().services).signed_in()
        assert re.search("Broken acme/widgets .* Green acme/apples", words(caller.get("/")))
        assert "release/1.0: green" in words(caller.get(PAGES))
        release = caller.get(f"{PAGES}?branch=release%2F1.0&utm_source=chat")
    assert "release/1.0 is green" in words(release)
    assert f'href="{PAGES}/grid?branch=release%2F1.0"' in release.text


def test_a_failure_without_a_log_or_a_job_is_still_explained(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(has_log=False)}, times=2)
    for _ in range(2):
        history.push()
        history.broken_workflow(CI)
        history.wait(20)
    with pipeline(history, tmp_path, reconcile=False) as run:
        caller = Caller(run.run().services).signed_in()
        incidents = run.workspace().store.incidents().query()
        pages = [caller.get(f"{PAGES}/incidents/{incident.id}") for incident in incidents]
        pages += [caller.get(PAGES), caller.get(f"{PAGES}/grid")]
        links = {link for page in pages for link in re.findall(r'href="(/r/[^"#]*)', page.text)}
        texts = [words(caller.get(unescape(link))) for link in links]
    assert len(incidents) == 2
    assert any("could not be downloaded from GitHub" in text for text in texts)


def test_an_expired_log_leaves_its_excerpt(site, member, monkeypatch):
    monkeypatch.setattr(site.services.blobs, "read", lambda _key: None)
    page = member.get(f"{PAGES}/jobs/{site.fixed.sample.job_id}/log")
    assert "has expired" in words(page)
    assert "<mark>" in page.text


def test_a_bad_parameter_gets_a_page_that_names_it(member):
    answer = member.get(f"{PAGES}/trends?days=<b>")
    assert answer.status == 400
    assert "bad parameter 'days'" in unescape(answer.text)


def test_a_day_without_commits_has_no_bar_and_a_red_day_has_one():
    def day(number, **known):
        return Day(**dict(figures([], [])) | known, day=date(2026, 3, number), incidents={}, causes={})

    days = [day(1, commits=4, green_commits=3, green_rate=0.75), day(2), day(3, commits=2, green_rate=0)]
    assert [(bar.title, bar.share) for bar in charts.green_rate(days).bars] == [
        ("1 Mar: 3 of 4 commits green", 0.75),
        ("3 Mar: 0 of 2 commits green", 0),
    ]
    waits = charts.time_to_green([day(1, fixed=1, median_seconds_to_green=5400)])
    assert (waits.bars[0].share, [label for _, label in waits.levels]) == (0.75, ["0", "1h", "2h"])


@pytest.mark.parametrize(
    ("mrkdwn", "expected"),
    [
        ("*a `b*`*", [TextRun("bold", inner=(TextRun("text", "a "), TextRun("code", "b*")))]),
        (
            "<https://example.com/?a=1&amp;b|x &lt; y>",
            [TextRun("link", "x < y", "https://example.com/?a=1&b")],
        ),
        ("<javascript:alert(1)|x>", [TextRun("text", "x")]),
        ("<@U1><!subteam^S1>", [TextRun("mention", "@U1"), TextRun("mention", "@S1")]),
        ("<!date^1^{ago}|2 Mar 09:00 UTC>", [TextRun("text", "2 Mar 09:00 UTC")]),
        (
            "a\n```*b*\n&amp;lt;```\nc",
            [TextRun("text", "a"), TextRun("pre", "*b*\n&lt;"), TextRun("text", "c")],
        ),
        (">a\n&gt;b", [TextRun("quote", inner=(TextRun("text", "a"),)), TextRun("text", ">b")]),
        ("snake_case_name and 2 * 3 * 4", [TextRun("text", "snake_case_name and 2 * 3 * 4")]),
    ],
)
def test_slacks_markup_is_read_as_slack_shows_it(mrkdwn, expected):
    assert list(spans(mrkdwn)) == expected


def test_text_that_is_inert_in_slack_is_inert_in_the_preview():
    escaped = markup.escape("*bold* _it_ `code` <!channel> <https://example.org|link>")
    assert [span.kind for span in spans(escaped)] == ["text"]


def test_whoever_has_an_incident_is_not_offered_to_take_it_over(own_site):
    member, incident = Caller(own_site.services).signed_in(), own_site.broken
    context = ActionContext(reader_of(own_site.services), own_site.services.queue)
    for taker, is_offered in (("bo", True), ("dev-1", False)):
        take(context, incident, taker)
        assert ("Take over" in words(member.get(f"{PAGES}/incidents/{incident.id}"))) is is_offered


def test_trends_say_when_the_charts_cover_less_than_the_period(member):
    assert "The charts show the last" in words(member.get(f"{PAGES}/trends?days=90"))
    assert "The charts show the last" not in words(member.get(f"{PAGES}/trends?days=7"))


def test_the_first_episode_of_a_relapsed_incident_keeps_its_pull_request_and_its_fix(tmp_path):
    history, red = History(), {"build": failed(ROUNDING)}
    history.step({"build": Result()})
    broke = history.commit("Round half up (#12)", ROUNDING.change, pull=12)
    history.step(red, times=2)
    revert = history.commit(f'Revert "Round half up (#12)"\n\nThis reverts commit {broke}.')
    history.step({"build": Result()})
    history.commit("Reland (#14)", ROUNDING.change, pull=14)
    history.step(red, times=2)
    with pipeline(history, tmp_path, reconcile=False) as run:
        member = Caller(run.run().services).signed_in()
        pull = member.get(f"{PAGES}/pulls/12")
        incident = re.search(r"/incidents/\w+", pull.text)[0]
        assert f"/commits/{broke}" in pull.text
        assert "Reland #14" in words(member.get(PAGES + incident))
        assert "then broke again" in words(member.get(f"{PAGES}/commits/{revert}"))
