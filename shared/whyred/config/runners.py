"""`[runners]`: when a machine is bad, and when a pool is slow."""

from whyred.config.section import Positive, Section


class RunnerSettings(Section):
    bad_in_a_row: Positive = 3
    wait_minutes: Positive = 15
    wait_factor: Positive = 3
    first_wait_minutes: Positive = 60
