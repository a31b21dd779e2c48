import pytest

from whyred.blame.owners import MAX_BYTES, owners_of, parse_codeowners


def owners(text, path, encoding="utf-8"):
    return owners_of([path], parse_codeowners(text.encode(encoding)))


@pytest.mark.parametrize(
    ("pattern", "owned", "not_owned"),
    [
        ("*.js", ["a.js", "x/y/a.js"], ["a.json", "a.JS"]),
        ("/build/logs/", ["build/logs/a", "build/logs/x/a"], ["x/build/logs/a", "build/logs"]),
        ("docs/*", ["docs/a.md"], ["docs/x/a.md", "x/docs/a.md"]),
        ("apps/", ["apps/a", "x/apps/y/a"], ["apps", "myapps/a"]),
        ("**/logs", ["logs/a", "x/y/logs/a"], ["x/logsy/a"]),
        ("/src/**/gen", ["src/gen/a", "src/x/y/gen/a"], ["gen/a"]),
        ("/app/[id]/", ["app/[id]/a"], ["app/i/a"]),
        ("my\\ notes/", ["my notes/a"], ["my/a"]),
        ("*", ["a", "x/y/a"], []),
        ("!keep", [], ["keep", "!keep"]),
    ],
)
def test_patterns_match_as_on_github(pattern, owned, not_owned):
    assert [path for path in owned + not_owned if owners(f"{pattern} @team", path)] == owned


def test_the_last_match_wins_even_with_no_owner():
    text = "* @all\n/src/ @a/b dev@example.com # the core\n/src/vendor/\n/src/ not-an-owner\n"
    assert owners(text, "src/a.py") == ("@a/b", "dev@example.com")
    assert owners(text, "src/vendor/a.py") == ()
    assert owners(text, "a.py") == ("@all",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_windows_file_reads_like_a_clean_one(encoding):
    assert owners("*.py\t@a\r\n# *.py @b\r\n", "x.py", encoding) == ("@a",)


def test_a_file_past_githubs_limit_is_ignored():
    assert owners("* @a\n" + "#" * MAX_BYTES, "x.py") == ()
