import asyncio
from pathlib import Path

import openpyxl
from fastmcp import Client

from sourcebook.app.cli import main
from sourcebook.app.mcp_server import mcp_server
from support.leases import LAW, RENT, write_leases


def test_review_correct_and_export_on_the_command_line(capsys, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_LOCAL_MODELS", "false")
    write_leases("leases")
    Path("checks.txt").write_text(f"{LAW}\n")
    review = ["review", "--docs", "leases", "--thread", "t"]
    assert main([*review, "--columns", "checks.txt", "--column", RENT]) == 0
    assert "| Delaware [3] | $950 [4] |" in capsys.readouterr().out
    assert main(["correct", "t", "cedar.md", "0", "--value", "Maine"]) == 0
    assert main([*review, "--column", LAW, "-o", "out.xlsx"]) == 0
    assert "0 cells worked out" in capsys.readouterr().err
    assert openpyxl.load_workbook("out.xlsx").worksheets[0]["B4"].value == "Maine"
    assert main(["correct", "t", "cedar.md", "0", "--undo"]) == 0
    assert "Set to: not found" in capsys.readouterr().out
    assert [main(review), main([*review, "--column", LAW, "-o", "out.pdf"])] == [2, 2]


def test_review_over_mcp(open_book, tmp_path):
    book = open_book()
    book.add(write_leases(tmp_path / "leases"))

    async def call():
        async with Client(mcp_server(book)) as client:
            return (
                await client.call_tool("review", {"columns": [LAW, {"question": RENT, "kind": "amount"}]})
            ).content

    [content] = asyncio.run(call())
    assert "The rent is $950 for each month." in content.text and str(tmp_path) not in content.text
