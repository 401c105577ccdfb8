import io
import json

import pytest
from PIL import Image

from sourcebook import Sourcebook
from sourcebook.library.parsers.page_image import HIGHLIGHT
from support.files import pdf
from support.handbook import FILES, SIMPLE, claims_of


def names(client, **params):
    return [info["name"] for info in client.ok("GET", "/documents", params=params)["documents"]]


def test_an_upload_tells_what_became_of_each_file(client):
    outcome = client.upload(
        {
            "leave.md": FILES["leave.md"],
            "expenses.md": "Hotels are no longer reimbursed.",
            "政策/年假.txt": "员工每年享有十五天年假。",
            "broken.pdf": b"not a PDF",
            "program.exe": b"MZ",
        }
    )
    failed = {fault["name"]: fault["reason"] for fault in outcome.pop("failed")}
    assert outcome == {"added": ["政策/年假.txt"], "updated": ["expenses.md"], "unchanged": ["leave.md"]}
    assert failed.keys() == {"broken.pdf", "program.exe"} and all(failed.values())
    assert [fault["name"] for fault in client.ok("GET", "/documents")["unread"]] == ["broken.pdf"]
    client.ok("DELETE", "/documents", params={"name": "broken.pdf"})
    assert client.ok("GET", "/documents")["unread"] == []


def test_libraries_are_kept_apart_and_only_an_upload_makes_one(client):
    assert client.get("/documents?library=legal").status_code == 404
    assert client.post("/chat/agentic", json={"message": SIMPLE, "library": "legal"}).status_code == 404
    client.upload({"leave.md": "Employees receive 40 days of annual leave each year."}, library="legal")
    assert client.ok("GET", "/libraries")["libraries"] == ["default", "legal"]
    assert names(client, library="legal") == ["leave.md"]
    assert "40 days" in client.ask(SIMPLE, library="legal")["answer"]
    assert "25 days" in client.ask(SIMPLE)["answer"]


def test_removing_deletes_an_upload_but_never_the_users_own_file(client, tmp_path):
    (own := tmp_path / "own.md").write_text("The canteen opens at noon.")
    with Sourcebook(tmp_path / "home", local_models=False) as book:
        book.add(own)
    for name in ("own.md", "leave.md"):
        client.ok("DELETE", "/documents", params={"name": name})
    assert own.exists() and not list((tmp_path / "home").rglob("leave.md"))
    assert not {"own.md", "leave.md"} & set(names(client))
    assert client.upload({"leave.md": FILES["leave.md"]})["added"] == ["leave.md"]


def test_a_removed_row_stays_removed_and_its_neighbours_stay(client):
    rows = [{"id": name, "title": name, "text": f"Row {name} has some text."} for name in ("r1", "r2")]
    assert client.upload({"rows.jsonl": "\n".join(map(json.dumps, rows))})["added"] == ["r1", "r2"]
    client.ok("DELETE", "/documents", params={"name": "r1"})
    client.upload({"more.md": "Something else entirely."})
    assert {"r1", "r2"} & set(names(client)) == {"r2"}


def test_a_citation_reads_back_exactly_until_its_document_changes(client):
    citation = claims_of(client.ask(SIMPLE))[0]["citations"][0]
    span = {name: citation[name] for name in ("name", "start", "end", "version")}
    passage = client.ok("GET", "/documents/passage", params=span)
    assert passage["text"] == citation["quote"]
    assert passage["before"] + passage["text"] + passage["after"] in FILES["leave.md"]
    assert client.get("/documents/passage", params=span | {"end": 10**6}).status_code == 400
    client.upload({"leave.md": "All leave is cancelled."})
    assert client.get("/documents/passage", params=span).status_code == 409


def test_a_pdf_page_is_drawn_with_the_span_highlighted(client):
    client.upload({"rules.pdf": pdf("An opening page.", "Visitors must sign the gate book on arrival.")})
    (found,) = client.ok("GET", "/search", params={"query": "visitors gate book", "k": 1})["passages"]
    place = {name: found[name] for name in ("name", "page", "start", "end")}

    def is_highlighted(params):
        picture = Image.open(io.BytesIO(client.get("/documents/page", params=params).content))
        return HIGHLIGHT in {colour for _, colour in picture.getcolors(1 << 20)}

    assert is_highlighted(place) and not is_highlighted(place | {"end": 0})
    assert client.get("/documents/page", params=place | {"page": 3}).status_code == 404
    assert client.get("/documents/page", params=place | {"name": "leave.md"}).status_code == 400


def test_a_draft_is_checked_sentence_by_sentence(client):
    draft = (
        "Employees receive 25 days of annual leave each year. Passwords must be at least 6 characters long."
    )
    checked = client.ok("POST", "/verify", json={"text": draft})
    assert [claim["verdict"] == "unsupported" for claim in checked["claims"]] == [False, True]
    quoted = [text for text, marked in checked["layout"]["claims"][0]["sources"][0]["pieces"] if marked]
    assert quoted == [checked["claims"][0]["citations"][0]["quote"]]


def test_a_name_cannot_leave_the_uploads_folder(serve, tmp_path):
    client = serve(files=None)
    for name in (
        "../out.md",
        "a/../../out.md",
        f"{tmp_path}/out.md",
        ".hidden.md",
        "C:out.md",
        "x" * 300 + ".md",
    ):
        reply = client.post("/documents", files=[("files", ("good.md", "Fine.")), ("files", (name, "Text."))])
        assert reply.status_code == 400, name
    assert client.post("/documents?library=../up", files={"files": ("a.md", "Text.")}).status_code == 422
    assert not list(tmp_path.rglob("*.md"))


@pytest.mark.parametrize("route", ["GET /documents/passage", "GET /documents/page", "DELETE /documents"])
def test_a_document_cannot_be_named_by_its_path(client, tmp_path, route):
    (path,) = (tmp_path / "home").rglob("leave.md")
    for name in (path, path.parent, "."):
        assert client.request(*route.split(), params={"name": str(name), "page": 1}).status_code == 404
    assert len(names(client)) == len(FILES)


def test_a_new_copy_is_asked_about_and_a_damaged_one_replaces_nothing(serve):
    good = pdf("Visitors must sign the gate book.")
    client = serve(files={"site/rules.pdf": good, "2024/plan.md": "The old plan."})
    changed = {"rules.pdf": pdf("Visitors need a badge."), "2025/plan.md": "The new plan."}
    asked = client.upload(changed, on_conflict="ask")
    assert asked["conflicts"] == [{"name": "rules.pdf", "existing": ["site/rules.pdf"]}]
    assert asked["added"] == ["2025/plan.md"]
    assert client.upload({"rules.pdf": good}, on_conflict="ask")["unchanged"] == ["site/rules.pdf"]
    [fault] = client.upload({"site/rules.pdf": b"%PDF damaged"})["failed"]
    assert "earlier copy is kept" in fault["reason"] and "site/rules.pdf" in names(client)
    kept = client.upload({"2025/plan.md": "A third plan."}, on_conflict="keep_both")
    assert kept["added"] == ["2025/plan (2).md"]
    client.upload({"rules.md": "Visitors need a badge."}, replaces="site/rules.pdf")
    client.ok("DELETE", "/documents/folder", params={"name": "2025"})
    client.ask("What do visitors need?")  # which syncs
    assert names(client) == ["2024/plan.md", "site/rules.md"]


def test_a_partly_read_file_keeps_its_documents_unless_all_of_it_is_removed(serve):
    client = serve(files={"rows.jsonl": '{"id": "r1", "text": "A good row."}\nnot JSON'})
    assert client.ok("GET", "/documents")["unread"][0]["documents"] == 1
    assert client.delete("/documents", params={"name": "rows.jsonl"}).status_code == 409
    assert names(client) == ["r1"]
    client.ok("DELETE", "/documents", params={"name": "rows.jsonl", "whole_file": True})
    assert client.ok("GET", "/documents") == {"documents": [], "unread": []}


def test_a_report_follows_its_library_through_renames_and_outlives_it(client, tmp_path):
    client.ok("POST", "/libraries", json={"name": "a"})
    assert names(client, library="a") == []
    client.upload(FILES, library="a")
    client.ask(SIMPLE, library="a", session_id="t")
    assert client.patch("/libraries/a", json={"name": "default"}).status_code == 400
    for old, new in ("ab", "bc"):
        client.ok("PATCH", f"/libraries/{old}", json={"name": new})
    layout = client.ok("GET", "/sessions/t/layout")
    assert (layout["library"], layout["changed_sources"]) == ("c", {})
    client.upload({"leave.md": FILES["leave.md"].replace("25 days", "28 days")}, library="c")
    assert "28 days" in client.ok("POST", "/sessions/t/refresh")["answer"]
    client.ok("DELETE", "/libraries/c")
    assert client.ok("GET", "/sessions/t/layout")["changed_sources"] == {"leave.md": "removed"}
    assert client.post("/sessions/t/refresh").status_code == 404
    assert client.ok("GET", "/libraries")["libraries"] == ["default"]
    assert [path.name for path in (tmp_path / "home" / "uploads").iterdir()] == ["default"]


def test_opening_the_page_does_not_create_a_misspelt_library(serve, tmp_path):
    assert names(serve(files=None, library="polices")) == []
    assert not list(tmp_path.rglob("polices*"))


def test_a_redline_shows_a_table_row_without_pipes(serve):
    table = "# Tanks\n\n| Tank | Litres |\n|---|---|\n| North | 180 |\n| South | 95 |\n"
    client = serve(files={"tanks.md": table})
    client.ask("How many litres does the North tank hold?", session_id="t")
    client.upload({"tanks.md": table.replace("180", "170")})
    client.ok("POST", "/sessions/t/refresh")
    shown = json.dumps(client.ok("GET", "/sessions/t/layout")["changes"], ensure_ascii=False)
    assert "North · 170" in shown and "|" not in shown
    redline = client.get("/sessions/t/export?format=html").text.partition('class="changes"')[2]
    assert "North · 170" in redline and "|" not in redline.partition("</details>")[0]
