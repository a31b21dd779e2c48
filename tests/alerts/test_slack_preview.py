from tests.support.notify import point, read
from whyred.adapters.slack import markup


def test_links_dates_mentions_and_entities_read_as_in_slack():
    link, date = markup.link("https://x.io", "a < b"), markup.date(point(5).at, "{ago}")
    text = f"*By {markup.mention('U12')}* {link} {date}"
    assert read({"text": text}) == "By @U12 a < b 30 min ago"


def test_escaped_text_comes_back_as_it_was_written():
    written = "*a* _b_ <!here> & ~c~ [bold]d[/bold]"
    assert read(markup.message("", [markup.section(markup.escape(written))])) == written


def test_escape_sequences_never_reach_the_terminal():
    evil = "a\x1b]0;title\x07\x1b[2J\x9b\u202eb"
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": evil}},
        {
            "type": "section",
            "text": {"type": "mrkdwn", "text": f"`{evil}` <https://x|{evil}> <@{evil}> {evil}"},
        },
    ]
    assert all(line.isprintable() for line in read({"blocks": blocks}).split("\n"))
