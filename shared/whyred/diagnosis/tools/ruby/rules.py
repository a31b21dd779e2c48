"""Ruby: RSpec, minitest, Bundler and RuboCop."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    Role,
    Rule,
)

RULES = (
    Rule(
        "minitest",
        patterns=(r"^(?:\d+\) )?(?:Failure|Error):$",),
        matches=("1) Failure:",),
        ignores=("1) Failures", "Failure: the cart is empty"),
        category=Category.TEST,
        role=Role.TEST,
    ),
    Rule(
        "rspec",
        patterns=(r"^rspec '?(?P<file>[^\s:\[]+)(?::(?P<line>\d+)|\[[\d:]+\])'? # (?P<test>.+)",),
        matches=("rspec ./spec/cart_spec.rb:12 # Cart adds an item",),
        ignores=("rspec spec/cart_spec.rb",),
        category=Category.TEST,
        role=Role.TEST,
        reproduce="bundle exec rspec {file}:{line}",
    ),
    Rule(
        "bundler",
        patterns=(
            r"^(?:Bundler could not find compatible|Could not find (?:gem '|compatible versions"
            r"|\S+ in (?:any of the|locally))|Your Ruby version is)",
            r"requires [Rr]uby version|because frozen mode is set",
            r"^(?:An error occurred while installing \S+ \(|ERROR: +Error installing )",
        ),
        matches=(
            "Could not find gem 'cart (= 9.1)' in locally installed gems.",
            "ERROR: cart-9.1 requires ruby version >= 3.9",
            "An error occurred while installing cart (9.1), and Bundler cannot continue.",
        ),
        ignores=("Found gem 'cart (= 9.1)' in locally installed gems.",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "rubocop",
        patterns=(
            r"^(?P<file>\S+):(?P<line>\d+):\d+: [CWEFR]: \S",
            r"^(?:Style|Layout|Lint|Metrics|Naming|RSpec|Rails)/\w+: ",
        ),
        matches=(
            "lib/cart.rb:3:1: C: [Correctable] Style/StringLiterals: Prefer single-quoted strings.",
            "Layout/LineLength: Line is too long. [130/120]",
        ),
        ignores=(
            "Layout: Line is not too long. [110/120]",
            "9 files inspected, no offenses detected",
        ),
        category=Category.LINT,
        reproduce="bundle exec rubocop {file}",
    ),
)
