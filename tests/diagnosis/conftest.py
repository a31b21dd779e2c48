import pytest

from whyred.diagnosis.engine import diagnose

EXIT = "##[error]Process completed with exit code 1."


class Jobs:
    """Builds logs in the layout of a GitHub Actions job."""

    @staticmethod
    def step(command, output="", *, ending=EXIT, at="03:04:05"):
        echo = (
            ["with:"]
            if "@" in command
            else [*(f"\x1b[36;1m{one}\x1b[0m" for one in command.split("\n")), "shell: bash"]
        )
        title = command.partition("\n")[0]
        lines = [
            f"##[group]Run {title}",
            *echo,
            "##[endgroup]",
            *output.splitlines(),
            *filter(None, [ending]),
        ]
        return "".join(f"2026-01-02T{at}.1234567Z {line}\n" for line in lines)

    @staticmethod
    def log(*steps, job=None):
        start = "\ufeff2026-01-02T03:00:00.0000000Z Current runner version: '2.331.0'\n"
        start += f"2026-01-02T03:00:00.0000000Z Complete job name: {job}\n" if job else ""
        return "".join([start, *steps, "2026-01-02T04:00:00.0000000Z Post job cleanup.\n"]).encode()

    def diagnose(self, output, command="./ci/run", **options):
        return diagnose([self.log(self.step(command, output))], **options)

    def causes(self, output, command="./ci/run", **options):
        return [failure.line.strip() for failure in self.diagnose(output, command, **options).failures]


@pytest.fixture(scope="session")
def jobs():
    return Jobs()
