from support.leases import COLUMNS, FILES, LAW, values


def test_review_correct_and_export_over_http(serve, tmp_path):
    client = serve(FILES)
    checklist = client.ok("POST", "/reviews/columns", files={"file": ("list.txt", "\n".join(COLUMNS))})
    body = {**checklist, "session_id": "s", "documents": ["alder.md", "birch.md"]}
    result = client.ok("POST", "/reviews", json=body)
    assert values(result, LAW) == {"alder.md": "Ohio", "birch.md": "Delaware"}
    assert str(tmp_path) not in str([result, client.events("s")])
    assert "Delaware" not in str(client.events("s")[-1])  # the rows were told as they were filled
    client.ok("POST", "/sessions/s/corrections", json={"document": "birch.md", "column": LAW, "value": None})
    client.ok("POST", "/sessions/s/corrections", json={"document": "alder.md", "column": 0})
    rows = client.ok("GET", "/sessions/s/table")["rows"]
    assert [(row["cells"][0]["value"], row["cells"][0]["corrected"]) for row in rows] == [
        ("Ohio", True),
        (None, True),
    ]
    assert client.get("/sessions/s/export", params={"format": "xlsx"}).content.startswith(b"PK")


def test_bad_reviews_are_refused(serve):
    client = serve(FILES)
    bodies = [
        {"columns": []},
        {"columns": [LAW], "documents": []},
        {"columns": [LAW], "documents": ["../x.md"]},
    ]
    replies = [client.post("/reviews", json=body, params={"background": True}) for body in bodies]
    assert [reply.status_code for reply in replies] == [400, 400, 404]
