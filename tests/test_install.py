"""Installed outside the checkout, with no extras, as a user would install it."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.handbook import SIMPLE
from support.processes import words_only

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv"]
NOT_SHIPPED = {"tests", "benchmarks", "docs", "examples", "deploy"}


def run(*command, **options):
    ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def files():
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines()
    return [Path(name) for name in listed if (ROOT / name).exists()]


@pytest.fixture
def source(files, tmp_path):
    for name in files:
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "source" / name)
    return tmp_path / "source"


def installed(requirement):
    run(*UV, "venv", "--python", sys.executable, "env")
    run(*UV, "pip", "install", "--python", "env", "--constraints", ROOT / "constraints.txt", requirement)
    return Path("env/bin/sourcebook")


def test_from_a_wheel(source, files, handbook):
    run(*UV, "build", "--python", sys.executable, "--out-dir", "dist", source)  # by way of the sdist
    [wheel] = Path("dist").glob("*.whl")
    packages = {name for name in files if len(name.parts) > 1 and name.parts[0] not in {*NOT_SHIPPED, ".ci"}}
    shipped = {Path(*Path(name).parts[1:]) for name in zipfile.ZipFile(wheel).namelist()}
    assert packages <= shipped and not NOT_SHIPPED & {name.parts[0] for name in shipped}

    command = [installed(wheel), "ask", SIMPLE, "--docs", handbook]
    assert "25 days" in run(*command, env=words_only())
    refused = subprocess.run([*command, "-o", "leave.pdf"], env=words_only(), capture_output=True, text=True)
    assert refused.returncode == 1 and "'pdf' extra" in refused.stderr and "Traceback" not in refused.stderr


@pytest.mark.slow
def test_from_a_git_url(source, handbook):
    someone = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*someone, "commit", "--message", "All"]):
        run("git", *step, cwd=source)
    command = installed(f"git+{source.as_uri()}")
    assert "25 days" in run(command, "ask", SIMPLE, "--docs", handbook, env=words_only())
