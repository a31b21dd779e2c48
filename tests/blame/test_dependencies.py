import re

import pytest

from tests.blame.ranking import BYSTANDER, build, diff, failing, first, hunk
from tests.support.failures import patch
from whyred.blame.dependencies import package_changes
from whyred.blame.diffs import Edit, FileChange
from whyred.model.result import Cause


def maven(group, artifact, old, new, path="pom.xml"):
    names = [" <dependency>", f" <groupId>{group}</groupId>", f" <artifactId>{artifact}</artifactId>"]
    return {path: hunk(*names, f"-<version>{old}</version>", f"+<version>{new}</version>", " </dependency>")}


def bump(path, template, *context):
    return {
        path: hunk(*context, "-" + re.sub(r"V\b", "1.2.0", template), "+" + re.sub(r"V\b", "2.0.1", template))
    }


def changes(change, title=""):
    edits = [Edit(FileChange(path=path, patch=text)) for path, text in change.items()]
    return [(each.name, each.old, each.new) for each in package_changes(edits, title)]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (maven("org.acme", "rocket", "1.2.0", "2.0.1"), "org.acme:rocket"),
        (bump("pom.xml", "<rocket.version>V</rocket.version>"), "rocket"),
        (bump("build.gradle.kts", 'implementation("org.acme:rocket:V")'), "org.acme:rocket"),
        (bump("build.gradle", "api group: 'org.acme', name: 'rocket', version: 'V'"), "org.acme:rocket"),
        (bump("gradle.properties", "rocket_version=V"), "rocket"),
        (bump("gradle/libs.versions.toml", 'rocket = "V"'), "rocket"),
        (
            bump("gradle/libs.versions.toml", 'r = { module = "org.acme:rocket", version = "V" }'),
            "org.acme:rocket",
        ),
        (bump("build.sbt", '"org.acme" %% "rocket" % "V",'), "org.acme:rocket"),
        (bump("package.json", '"@acme/rocket": "^V",', ' "dependencies": {'), "@acme/rocket"),
        (
            bump("package-lock.json", '  "version": "V",', ' "node_modules/a/node_modules/rocket": {'),
            "rocket",
        ),
        (bump("yarn.lock", '  version "V"', ' "@acme/rocket@^1":'), "@acme/rocket"),
        (bump("pnpm-lock.yaml", "  rocket@V:"), "rocket"),
        (bump("requirements/dev.txt", "rocket[fuel]==V ; python_version > '3'"), "rocket"),
        (bump("pyproject.toml", '  "rocket>=V",'), "rocket"),
        (bump("poetry.lock", 'version = "V"', ' name = "rocket"'), "rocket"),
        (bump("go.mod", "\texample.org/acme/rocket vV // indirect"), "example.org/acme/rocket"),
        (bump("Cargo.toml", 'rocket = { version = "V", features = ["a"] }'), "rocket"),
        (bump("Cargo.toml", 'version = "V"', " [dependencies.rocket]"), "rocket"),
        (bump("Gemfile", "gem 'rocket', '~> V'"), "rocket"),
        (bump("Gemfile.lock", "    rocket (V)"), "rocket"),
        (bump("App.csproj", '<PackageReference Include="Acme.Rocket" Version="V" />'), "Acme.Rocket"),
        (bump("Dockerfile", "FROM rocket:V"), "rocket"),
        (bump(".github/workflows/ci.yml", "- uses: acme/rocket@vV"), "acme/rocket"),
    ],
)
def test_a_changed_version_is_tied_to_its_package(change, name):
    assert changes(change) == [(name, "1.2.0", "2.0.1")]


@pytest.mark.parametrize(
    "change",
    [
        bump("package.json", '  "version": "V",', ' "name": "shop",'),
        bump("Cargo.toml", 'version = "V"', " [package]", ' name = "shop"'),
        maven("org.acme", "shop", "1.0", "1.1-SNAPSHOT"),
    ],
)
def test_the_projects_own_version_is_no_dependency(change):
    assert changes(change) == []


def test_a_bots_title_names_the_package_behind_a_property_or_a_patch_that_is_too_large():
    title = "Bump rocket-engine from 1.2.0 to 2.0.1"
    assert changes(bump("pom.xml", "<re.version>V</re.version>"), title)[0] == (
        "rocket-engine",
        "1.2.0",
        "2.0.1",
    )
    assert changes({"yarn.lock": ""}, title) == [("rocket-engine", "1.2.0", "2.0.1")]
    assert changes({"README.md": ""}, title) == []


ROCKET = maven("org.acme.rocket", "rocket-engine", "1.2.0", "2.0.1")
OTHER = maven("org.other", "kite", "1.0.0", "3.0.0")
PLUGIN = maven("org.apache.maven.plugins", "maven-enforcer-plugin", "1.0.0", "3.0.0")
ENFORCER = Cause(
    category="lint",
    line="Failed to execute goal org.apache:maven-enforcer-plugin:3.0.0:enforce on project shop",
)


@pytest.mark.parametrize(
    ("line", "excerpt", "change"),
    [
        ("java.lang.NoClassDefFoundError: org/acme/rocket/fuel/Tank", [], ROCKET),
        ("Shop.java:[3,1] package org.acme.rocket.fuel does not exist", [], ROCKET),
        ("cannot find symbol", ["  location: class org.acme.rocket.Stage"], ROCKET),
        ("Cannot find module 'rocket/v4' from 'src/ids.ts'", [], bump("package.json", '"rocket": "V"')),
        (
            "cannot import name 'x' from 'sklearn.utils'",
            [],
            bump("setup.py", '"scikit-learn==V",'),
        ),
        ("AttributeError: module 'jwt' has no attribute 'x'", [], bump("requirements.txt", "PyJWT==V")),
        ("./a.go:3:2: undefined: rocket.Launch", [], bump("go.mod", "\texample.org/acme/rocket/v2 vV")),
        ("error[E0432]: unresolved import `rocket_fuel::Tank`", [], bump("Cargo.toml", 'rocket-fuel = "V"')),
    ],
)
def test_a_package_is_matched_to_the_import_paths_and_classes_in_the_error(line, excerpt, change):
    assert first(build(line), OTHER, BYSTANDER, change, PLUGIN, excerpt=excerpt) == ("2", "suspect")


def test_the_plugin_that_reports_an_error_is_not_its_subject():
    output = [
        "[WARNING] Rule 0: a.b.Bans failed with message:",
        "Banned: org.acme.rocket:rocket-engine:jar:2.0.1",
    ]
    assert first(ENFORCER, PLUGIN, OTHER, ROCKET, output=output) == ("2", "suspect")


def test_a_new_version_of_the_linter_is_a_hint_and_loses_to_the_line_that_it_reports():
    cause, linter = Cause(category="lint", line="a/b.py:10:1: F401 unused", file="a/b.py"), "ruff==V"
    more = {"reproduce": "ruff check a/b.py"}
    assert first(cause, BYSTANDER, bump("requirements.txt", linter), **more) == ("1", "possibly")
    assert first(cause, bump("requirements.txt", linter), {"a/b.py": patch("", "x")}, **more) == (
        "1",
        "suspect",
    )


def test_a_download_or_a_test_runners_frame_accuses_no_package():
    excerpt = ["Downloading rocket-engine-2.0.1.jar", "\tat org.acme.rocket.Runner.run(Runner.java:3)"]
    assert first(failing("a.ShopTest.sells"), BYSTANDER, ROCKET, excerpt=excerpt)[1] != "suspect"


def test_a_dependencys_file_is_not_the_projects_file_of_the_same_name():
    excerpt = ['  File "/venv/lib/site-packages/requests/sessions.py", line 10']
    changes = {"sessions.py": patch("a", "b")}, bump("requirements.txt", "requests==V")
    assert first(failing("test_x"), *changes, excerpt=excerpt) == ("1", "possibly")


def test_without_a_link_a_major_update_is_ranked_first_but_not_blamed():
    minor = diff(maven("org.other", "sail", "1.0.0", "1.1.0"))
    assert first(failing("a.ShopTest.sells"), minor, OTHER, PLUGIN) == ("1", None)
