import docx
import pytest

from sourcebook.errors import UsageError
from sourcebook.library.parsers import read_file
from sourcebook.settings import Settings
from support.author import to_judge
from support.handbook import EXAMPLES, THREE_PARTS
from support.libraries import write

DRAFT = """---
title: Briefing
---
# Briefing

Dear colleagues,

A field party must have at least **3 people**, and nobody may travel alone past the
flag line.[^1] Skua Hut sleeps 9 people. The huts are never locked.

Every party must carry:

- two satellite phones
- a flare gun

| Vehicle | Seats | Range |
|---|---|---|
| Walrus 1 | 8 | 280 km |
| Leopard | 2 | 400 km |

What else? We recommend warm socks. I suggest budgeting $77,000. 钻孔目前深720米。

```
code = 3
```

## References

1. A Book, 2019.
"""


@pytest.fixture
def station(open_book):
    book = open_book(local_models=True)
    book.add(EXAMPLES)
    return book


@pytest.mark.slow
def test_each_sentence_item_and_row_gets_a_verdict(station):
    claims = station.verify(DRAFT)
    assert [(claim.text[:18], claim.verdict) for claim in claims] == [
        ("Dear colleagues,", "unchecked"),
        ("A field party must", "supported"),
        ("Skua Hut sleeps 9 ", "unsupported"),
        ("The huts are never", "quoted"),
        ("Every party must c", "unchecked"),
        ("two satellite phon", "supported"),
        ("a flare gun", "unchecked"),
        ("| Vehicle | Seats ", "unchecked"),
        ("| Walrus 1 | 8 | 2", "supported"),
        ("| Leopard | 2 | 40", "unsupported"),
        ("What else?", "unchecked"),
        ("We recommend warm ", "inference"),
        ("I suggest budgetin", "unsupported"),
        ("钻孔目前深720米。", "unsupported"),
    ]
    assert "6, not 9" in claims[2].reason and "sleeps 6 people" in claims[2].citations[0].quote
    for citation in (citation for claim in claims for citation in claim.citations):
        assert station.text(citation.document)[citation.start : citation.end] == citation.quote


def test_a_subtly_false_sentence_gets_no_tick_and_a_true_one_is_not_accused(station):
    false = [
        "The station holds 46 people in winter.",
        "A day trip needs a written route plan.",
        "Every crew member must have had their appendix removed.",
        "Every fuel spill must be reported to the Environmental Officer within 2 hours.",
        "The patient never pays anything for an evacuation.",
    ]
    true = [
        "The three tanks hold 480,000 litres in all.",
        "Wind provides a little over a fifth of the station's power.",
        "Getting a patient out in winter can take up to two weeks.",
        "If you are turned down on medical grounds, you have three weeks to appeal.",
    ]
    counts = []
    claims = station.verify("\n\n".join([*false, *true]), progress=lambda *count: counts.append(count))
    assert [c.text for c in claims if c.verdict == "supported" and c.text in false] == []
    assert [c.text for c in claims if c.verdict == "unsupported" and c.text in true] == []
    assert all(claim.citations for claim in claims)
    assert counts == [("checking", done, 9) for done in range(1, 10)]


def test_a_sentence_that_refers_back_is_checked_on_the_earlier_subject(open_book, tmp_path):
    rows = "| | 2024 | 2023 |\n|---|---|---|\n| Bicycle sales | $1,460 | $1,215 |\n| Rent | $310 | $395 |\n"
    folder = write(tmp_path / "shop", {"accounts.md": f"# Accounts\n\n{rows}"})
    book, first = open_book(local_models=True), "Bicycle sales were $1,460 in 2024."
    _, right = book.verify(f"{first} That was $245 more than in 2023.", sources=[folder])
    _, wrong = book.verify(f"{first} That was $275 more than in 2023.", sources=[folder])
    assert right.verdict != "unsupported" and "$1,460 minus $1,215" in right.reason
    assert "Bicycle sales" in right.citations[0].quote and wrong.verdict == "unsupported"


def test_a_heading_says_which_document_its_sentences_are_about(station):
    sentence = "Invoices are due within 45 days."
    draft = f"## Blue Petrel Shipping\n\n{sentence}\n\n## Skua Air\n\n{sentence}"
    ship, air = station.verify(draft)
    assert ship.verdict == "supported" and ship.citations[0].name.endswith("shipping.md")
    assert air.verdict != "supported"


def test_a_chat_model_judges_meaning_in_one_call_and_never_a_figure(open_book, handbook, model):
    def respond(request):
        asked, lines = to_judge(request)
        assert len(asked) == 3
        leave = [number for number, text in lines.items() if "25 days" in text]
        verdicts = ["supported", "unsupported", "unchecked"]
        judged = [{"number": n, "lines": leave, "verdict": v} for n, v in enumerate(verdicts, 1)]
        return {"judgements": [each | {"reason": "Only employees get it."} for each in judged]}

    model.respond = respond
    draft = (
        "Annual leave lasts 25 days. Visitors get annual leave. Annual leave is generous. Leave is 83 days."
    )
    claims = open_book(**model.settings).verify(draft, sources=handbook)
    assert [claim.verdict for claim in claims] == ["supported", "unsupported", "unchecked", "unsupported"]
    assert claims[1].reason == "Only employees get it." and "25 days" in claims[0].citations[0].quote
    assert len(model.requests) == 1


def test_a_spent_budget_leaves_the_draft_to_the_local_checker(open_book, handbook, model):
    with pytest.warns(UserWarning, match="without the chat model"):
        [claim] = open_book(**model.settings, max_run_tokens=50).verify(
            "Annual leave lasts 25 days.", sources=handbook
        )
    assert (claim.verdict, model.requests) == ("unchecked", [])


def test_an_old_rule_is_wrong_unless_it_is_told_as_the_past(station):
    now, then = station.verify(
        "A field party must call the radio room every 6 hours. "
        "In 2021, a field party had to call the radio room every 6 hours."
    )
    assert now.verdict == "unsupported" and "superseded" in now.reason and "4 hours" in now.reason
    assert (then.verdict, then.superseded) == ("supported", True)


@pytest.mark.slow
def test_a_word_draft_is_checked_like_markdown(station, tmp_path):
    draft = docx.Document()
    draft.add_heading("Fuel")
    draft.add_paragraph("The station burns about 310,000 litres of diesel a year")
    draft.add_paragraph("The station must keep a fuel reserve of 100,000 litres.")
    rows = [("Waste", "Container"), ("Food scraps", "green drum"), ("Medical waste", "red drum")]
    for row, cells in zip(draft.add_table(3, 2).rows, rows, strict=True):
        row.cells[0].text, row.cells[1].text = cells
    draft.save(tmp_path / "draft.docx")
    [read] = read_file(tmp_path / "draft.docx", Settings())
    verdicts = [claim.verdict for claim in station.verify(read.text)]
    assert verdicts == ["supported", "unsupported", "unchecked", "supported", "unsupported"]


def test_a_report_of_ours_passes(book):
    verdicts = [claim.verdict for claim in book.verify(book.ask(THREE_PARTS))]
    assert "unsupported" not in verdicts and verdicts.count("quoted") >= 3


def test_an_empty_draft_has_no_claims_and_a_huge_one_is_refused(book):
    assert book.verify("# Title\n") == []
    with pytest.raises(UsageError, match="500,000"):
        book.verify("word " * 100_001)
