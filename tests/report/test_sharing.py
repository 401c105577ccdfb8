import pytest

from sourcebook.report.sharing import shareable, without_folders


def test_absolute_documents_become_names_in_a_copy():
    data = {"hits": [{"document": "/srv/hr/leave.md", "name": "hr/leave.md", "text": "See /etc/hosts."}]}
    assert shareable(data) == {
        "hits": [{"document": "hr/leave.md", "name": "hr/leave.md", "text": "See /etc/hosts."}]
    }
    assert data["hits"][0]["document"] == "/srv/hr/leave.md"


@pytest.mark.parametrize("path", ["/srv/hr/leave.md", r"C:\hr\leave.md", r"\\nas\hr\leave.md"])
def test_a_name_that_is_itself_a_path_is_cut(path):
    assert shareable({"document": path, "name": path}) == {"document": "leave.md", "name": "leave.md"}
    assert shareable({"document": path}) == {"document": "leave.md"}


@pytest.mark.parametrize("document", ["https://example.org/a/b", "row-17"])
def test_urls_and_ids_stay(document):
    assert shareable({"document": document, "name": "x"})["document"] == document


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("No such file: '/srv/my files/a b.md'", "No such file: 'a b.md'"),
        ("cannot open /srv/hr/a.md: locked", "cannot open a.md: locked"),
        (r"cannot open C:\hr\a.md", "cannot open a.md"),
        ("https://example.org/a/b gave 404 for hr/a/b.md and/or 1/2/2024", None),
    ],
)
def test_messages_lose_their_folders(message, shown):
    assert without_folders(message) == (shown or message)
