import pytest

from whyred.diagnosis.patterns import Pattern, alternatives


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("one|two", ["one", "two"]),
        ("(?:one|t(?:w|o)o)", ["one", "t(?:w|o)o"]),
        ("(?:a|b)c(?:d|e)", ["(?:a|b)c(?:d|e)"]),
        ("(?:a|b)+", ["(?:a|b)+"]),
        (r"a\|b|\(c|[|(]|[^]|]|[\]|]", [r"a\|b", r"\(c", "[|(]", "[^]|]", r"[\]|]"]),
        ("[[:alpha:]|]|b", ["[[:alpha:]|]", "b"]),
        ("(?i)one|two", ["(?i:one)", "(?i:two)"]),
        ("a(?i)b|c", ["a(?i)b|c"]),
    ],
)
def test_a_pattern_is_split_only_where_its_meaning_stays(source, parts):
    assert alternatives(source) == parts


def test_each_whole_line_with_a_match_is_found_once():
    data = b"\nbad bad\nfine\nE \nends badly\nbad without an end"
    assert list(Pattern(r"bad|\nE |ly$").line_ends(data)) == [8, 16, 27]
