from whyred.category import Category
from whyred.diagnosis.continuity import link_diagnoses
from whyred.diagnosis.result import Failure


def failure(signature, line_number, line="error", test=None):
    return Failure(Category.BUILD, f"{line} {signature[3:]}", line_number, signature, test=test)


def links(old, new):
    found = link_diagnoses(old, new, family_key="ci", unknown_key="unknown")
    return {signature: (link.key, link.while_open) for signature, link in found.items()}


def test_failures_are_paired_by_their_test_or_their_line_whatever_their_order():
    old = [failure("v1-a", 3), failure("v1-b", 9, test="adds")]
    new = [failure("v2-x", 12, test="adds"), failure("v2-y", 3)]

    assert links(old, new) == {"v2-x": ("v1-b", False), "v2-y": ("v1-a", False)}


def test_a_better_line_for_the_main_cause_continues_it():
    assert links([failure("v1-wrapper", 40)], [failure("v2-cause", 7)]) == {"v2-cause": ("v1-wrapper", False)}


def test_a_failure_that_the_old_version_missed_joins_the_main_cause_only_while_that_lasts():
    assert links([failure("v1-a", 3)], [failure("v2-a", 3), failure("v2-b", 8)])["v2-b"] == ("v1-a", True)


def test_an_unknown_cause_on_either_side_is_continued_while_it_lasts():
    assert links([], [failure("v2-a", 3)]) == {"v2-a": ("unknown", True)}
    assert links([failure("v1-a", 3)], []) == {"unknown": ("v1-a", True)}
    assert links([], []) == {}
