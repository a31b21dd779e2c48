"""The Lambda entry points. Each parses its message and calls one service of the library."""

import whyred  # noqa: F401  # serves the paths from which modules of this package have moved
