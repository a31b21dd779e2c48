import pytest

from tests.diagnosis import step_examples
from whyred.diagnosis.engine import diagnose


class Jobs:
    """Builds and diagnoses logs in the layout of a GitHub Actions job."""

    step = staticmethod(step_examples.step)
    log = staticmethod(step_examples.log)

    def diagnose(self, output, command=step_examples.DEFAULT_COMMAND, **options):
        return diagnose([self.log(self.step(command, output))], **options)

    def causes(self, output, command=step_examples.DEFAULT_COMMAND, **options):
        return [failure.line.strip() for failure in self.diagnose(output, command, **options).failures]


@pytest.fixture(scope="session")
def jobs():
    return Jobs()
