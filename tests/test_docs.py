"""The manual's examples run, and what it lists is what the product has."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import sourcebook
from sourcebook import Sourcebook
from sourcebook.app.cli.parser import parser
from sourcebook.settings import Settings, load_settings
from support.diagram import diagram
from support.handbook import EXAMPLES
from support.servers import served

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(name):
    return (ROOT / name).read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text_of(page), re.S | re.M)


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name)


@pytest.fixture(autouse=True)
def checkout(isolated, monkeypatch):
    shutil.copytree(EXAMPLES.parent, "examples")
    monkeypatch.setenv("SOURCEBOOK_LOCAL_MODELS", "false")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") and p.name != "server.md"], ids=lambda p: p.name
)
def test_python_examples_run_and_find_evidence(page, capsys):
    names = {}
    for code in blocks(page, "python"):
        exec(code, names)
    assert "[1]" in capsys.readouterr().out
    with Sourcebook() as book:
        assert {run["status"] for run in book.runs()} <= {"completed", "stopped"}


def test_the_server_examples_run():
    [api] = [script for script in blocks("docs/server.md", "sh") if script.startswith("curl")]
    names = {}
    with served() as client:
        address = client.url.removeprefix("http://")
        subprocess.run(["sh", "-ec", api.replace("localhost:8000", address)], check=True, capture_output=True)
        exec(blocks("docs/server.md", "python")[0].replace("localhost:8000", address), names)
    assert "45 centimetres" in names["event"]["data"]["answer"] and list(Path().glob("*.docx"))


@pages_with("toml")
def test_settings_examples_load(page):
    for settings in blocks(page, "toml"):
        Path("sourcebook.toml").write_text(settings, "utf-8")
        assert load_settings().given().keys() > {"local_models"}


@pages_with("sh")
def test_commands_have_the_flags_that_are_shown(page):
    for script in blocks(page, "sh"):
        for command in re.findall(r"^(?:\w+=\S+ )*sourcebook (.*)", script.replace("\\\n", " "), re.M):
            assert parser().parse_args(shlex.split(command, comments=True)).handler


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_setting_is_listed_with_its_default():
    rows = re.findall(r"^\| (`.*?`) \|(.*?)\|", text_of("docs/settings.md"), re.M)
    listed = {name: default.strip() for names, default in rows for name in re.findall(r"`(\w+)`", names)}
    defaults = {
        name: str(v).lower() if isinstance(v, bool) else "" if v in (None, [], {}) else str(v)
        for name, v in Settings()
    }
    assert listed == defaults


def test_every_public_name_is_in_the_manual():
    manual = text_of("docs/python.md") + text_of("docs/routes.md")
    methods = [name for name in vars(Sourcebook) if not name.startswith("_")]
    assert [name for name in [*sourcebook.__all__, *methods] if not re.search(rf"\b{name}\b", manual)] == []


def test_the_diagram_is_the_real_graph():
    assert blocks("docs/architecture.md", "mermaid") == [diagram() + "\n"]


def test_the_keyword_example():
    shutil.copy("examples/routing/sourcebook.toml", ".")
    with Sourcebook(library="contracts") as contracts, Sourcebook() as book:
        contracts.add(EXAMPLES / "contracts")
        book.add(EXAMPLES / "field-travel.md")
        assert "legal team" in book.ask("Are we facing a lawsuit?")
        assert "Duty Forecaster" in book.ask("Who declares the weather condition?")
        payload = book.ask_with_trace("Which contracts have an audit clause?")["payload"]
        assert (payload["choices"], payload["report"]["searched"]["documents"]) == (["contracts"], 3)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("two_level", ["purchasing > survey", "not found"]),
        ("safety_check", ["emergency: call", "Duty Forecaster"]),
    ],
)
def test_the_router_examples(name, printed, capsys):
    runpy.run_path(f"examples/routing/{name}.py", run_name="__main__")
    output = capsys.readouterr().out
    assert [phrase for phrase in printed if phrase.lower() not in output.lower()] == []
