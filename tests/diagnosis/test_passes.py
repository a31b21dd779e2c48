import pytest

from whyred.diagnosis.passes import passed_tests
from whyred.diagnosis.tools.outlines import TickedOutline

JEST = """FAIL src/cart.test.js
  ✓ loads
  Cart
    when empty
      ✓ costs nothing (3 ms)
      ✕ has no tax (1 ms)
      ○ skipped ships
    ✓ adds an item
"""
MOCHA = """
  Cart
    when empty
a line that a test printed
      ✔ costs nothing (52ms)
      1) has no tax
      - ships
    ✔ adds an item
"""
RSPEC = """
Cart
  #total
    is zero
    adds tax (FAILED - 1)
  ships (PENDING: later)
  when empty
    costs nothing

Failures:

  1) Cart#total adds tax
     Failure/Error: expect(total).to eq 3

Finished in 0.01 seconds (files took 0.1 seconds to load)
"""
SUREFIRE = """[INFO] shop.CartTest.total -- Time elapsed: 0.01 s
tax(shop.CartTest)  Time elapsed: 0.002 sec
[ERROR] shop.CartTest.ships -- Time elapsed: 0.01 s <<< FAILURE!
[INFO] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s
"""


@pytest.mark.parametrize(
    ("output", "passed"),
    [
        (JEST, {"loads", "Cart › when empty › costs nothing", "Cart › adds an item"}),
        (MOCHA, {"Cart when empty costs nothing", "Cart adds an item"}),
        (RSPEC, {"Cart#total is zero", "Cart when empty costs nothing"}),
        (SUREFIRE, {"shop.CartTest.total", "shop.CartTest.tax"}),
        ("Cart\n  is an outline, but not RSpec's\nend", set()),
        ("▶ Cart\n  ✔ adds an item (0.52ms)", {"adds an item"}),
    ],
    ids=["jest", "mocha", "rspec", "surefire", "prose", "node"],
)
def test_a_pass_is_named_with_its_suites(jobs, output, passed):
    assert passed_tests([jobs.log(jobs.step("test", output))]) == passed


def test_an_outline_goes_on_in_the_next_block():
    outline = TickedOutline()
    list(outline.passes("  Cart\n    ✔ loads\n".encode()))

    assert list(outline.passes("    ✔ adds an item\n".encode())) == ["Cart adds an item"]
