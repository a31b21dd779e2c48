import pytest

from whyred.blame.environment import changes_between, read_versions


def versions(text):
    log = "".join(f"2026-03-02T09:00:00.0000000Z {line}\r\n" for line in text.split("\n")).encode()
    return read_versions(log[start : start + 7] for start in range(0, len(log), 7))


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("Successfully installed attrs-23.1 typing-extensions-{}", "typing-extensions"),
        (" \x1b[32m+\x1b[0m numpy=={}", "numpy"),
        ("+ @types/node {}", "@types/node"),
        ("Setting up libssl3:amd64 ({}) ...", "libssl3"),
        ("   Compiling serde v{}", "serde"),
        ("go: downloading example.com/x/net v{}", "example.com/x/net"),
        ("Installing rake {}", "rake"),
        ("  - Installing monolog/monolog (v{}): Extracting archive", "monolog/monolog"),
        ("Requirement already satisfied: idna>=2 in /venv/lib (from requests) ({})", "idna"),
        ("Successfully set up CPython ({})", "CPython"),
        ("node: v{}", "node"),
        ("go version go{} linux/amd64", "go"),
        ("rustc {} (abcdef 2026-01-01)", "rustc"),
        ("-- The CXX compiler identification is GNU {}", "CXX compiler"),
        ("[INFO] Downloaded from central: https://m.example/org/guava/{0}/guava-{0}.jar (2 MB)", "guava"),
    ],
)
def test_a_version_that_moved_is_reported(line, name):
    changes = changes_between(versions(line.format("1.2.3")), versions(line.format("1.3.0")))
    assert changes == (f"`{name}` 1.2.3 → 1.3.0",)


def test_what_the_failure_names_comes_first_then_the_image():
    log = "##[group]Runner Image\nImage: ubuntu-24.04\nVersion: {0}\n##[endgroup]\n"
    log += "Version: 9{0}\n+ a=={0}\n+ z=={0}"
    assert changes_between(versions(log.format(1)), versions(log.format(2)), ["z"]) == (
        "`z` 1 → 2",
        "runner image ubuntu-24.04 1 → ubuntu-24.04 2",
        "`a` 1 → 2",
    )


def test_absent_lines_and_the_projects_own_build_are_no_change():
    green = versions("Successfully installed mine-1.0.dev3+gabcdef1 a-1 b-1\n+ a==2")
    red = versions("Successfully installed mine-1.0.dev4+g1234567 a-1 c-1")
    assert changes_between(green, red) == ()
