import pytest

from sourcebook.app.server.view import published
from support.reports import hostile_report, long_report, result_of


def test_each_kind_of_remark_is_a_part_of_its_own():
    parts = [part["part"] for part in published(result_of(long_report())["payload"])["parts"]]
    assert parts[:2] == ["abstract", "section"]
    assert parts[-7:] == ["conflicts", "gaps", "missing", "assumptions", "notes", "coverage", "references"]


@pytest.mark.parametrize("make", [long_report, hostile_report])
def test_every_sentence_opens_to_its_own_quotes(make):
    report = make()
    shown = published(result_of(report)["payload"])["claims"]
    assert len(shown) >= len(report.claims)
    for claim, view in zip(report.claims, shown, strict=False):
        marked = "".join(text for source in view["sources"] for text, quoted in source["pieces"] if quoted)
        assert view["verdict"] == claim.verdict
        assert bool(marked) == bool(claim.citations)
        assert all(c.quote in marked for c in claim.citations if c.quote.isprintable())
