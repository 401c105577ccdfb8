"""What the declared dependencies resolve to. Nothing is installed."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# The oldest system of each kind that docs/getting-started.md names.
PLATFORMS = [
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]


def resolve(*options, also=""):
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "-", "--all-extras", *options]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
    ran = subprocess.run(command, input=also, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_pinned_versions_need_no_compiler(platform, python):
    resolve(
        *("--constraints", "constraints.txt", "--python-platform", platform, "--python-version", python),
        *("--only-binary", ":all:", "--no-binary", "antlr4-python3-runtime"),  # which is pure Python
    )


def test_it_resolves_beside_transformers():
    assert "sentence-transformers==" in resolve(also="transformers>=5\nsentence-transformers>=5\n")


def test_every_dependency_has_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for extra in project["optional-dependencies"].values() for each in extra]
    unbounded = [each for each in project["dependencies"] + extras if ">=" not in each]
    assert all(each.startswith("sourcebook[") for each in unbounded), unbounded
