"""Every file that names the Python version or an install command agrees with the others."""

import re
import tomllib

from packaging.specifiers import SpecifierSet

from tests.pipeline.harness import ROOT


def test_the_package_accepts_only_the_pinned_python():
    required = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"])
    accepted = list(required.filter(f"3.{minor}" for minor in range(8, 30)))
    assert accepted == [(ROOT / ".python-version").read_text().strip()]


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = re.findall(r"^python3 .* pytest .*$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    assert f"\n{command} || exit\n" in (ROOT / ".ci/run").read_text("utf-8")
