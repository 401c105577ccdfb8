import random
import re

from sourcebook.library.parsers import ReadDocument
from sourcebook.library.splitting import LONGEST, split


def cut(text, **fields):
    return [(text[piece.start : piece.end], piece) for piece in split(ReadDocument(text=text, **fields))]


def test_pieces_know_their_headings_and_code_has_none():
    pieces = cut("Intro.\n\n# A\n\n## B\n\nOne.\n\n## C\n\n```\n# comment\n```\n\n# D\n\nTwo.")
    assert [(text, piece.headings) for text, piece in pieces] == [
        ("Intro.", []),
        ("One.", ["A", "B"]),
        ("```\n# comment\n```", ["A", "C"]),
        ("Two.", ["D"]),
    ]


def test_long_paragraphs_are_cut_between_sentences():
    for sentence in ("Dr. Example pays the fee on time. ", "供应商应当按时付款。"):
        pieces = cut(sentence * 300)
        assert len(pieces) > 2
        assert all(text.startswith(sentence[:3]) and text.endswith(sentence.strip()) for text, _ in pieces)


def test_later_pieces_carry_the_table_header_or_lead_in():
    for opening, line, lead in [
        ("| Name | Fee |", "| Example | 12 |", "| Name | Fee |"),
        ("Be kind. You must not:\n", "- send spam", "You must not:"),
        ("- Banned goods:", "  - fireworks", "- Banned goods:"),
    ]:
        text = "# Rules\n\n" + opening + f"\n{line}" * 200
        first, *rest = (piece for _, piece in cut(text))
        assert first.lead is None
        assert {text[slice(*piece.lead)] for piece in rest} == {lead}


def test_a_piece_ends_with_the_sentence_that_runs_over_its_page():
    text = "One. Two runs over. Three.\n\nFour."
    pieces = cut(text, pages=[(0, 1), (text.index("over"), 2), (text.index("Four"), 4)])
    assert [(text, piece.page) for text, piece in pieces] == [
        ("One. Two runs over.", 1),
        ("Three.", 2),
        ("Four.", 4),
    ]


def test_any_text_keeps_exact_spans_and_loses_nothing_but_headings():
    tokens = [
        "\n",
        "\n\n",
        " ",
        ". ",
        "。",
        "\n# ",
        "\n- ",
        "\n  - ",
        "\n| ",
        ":",
        "Word",
        "条款",
        "x" * 400,
        " " * 300,
    ]
    for seed in range(300):
        rng = random.Random(seed)
        parts = (
            rng.choice(tokens) if rng.random() < 0.8 else chr(rng.randrange(0x110000)) for _ in range(200)
        )
        text = "".join(parts)
        offsets = sorted(rng.sample(range(len(text)), 3))
        position, outside = 0, ""
        for shown, piece in cut(text, pages=list(zip([0, *offsets], range(1, 5), strict=True))):
            assert position <= piece.start < piece.end <= piece.start + LONGEST
            assert shown == shown.strip()
            assert piece.lead is None or piece.lead[0] < piece.lead[1] <= piece.start
            outside += text[position : piece.start] + "\0"
            position = piece.end
        left = re.sub(r"(?m)^#{1,6} .*", "", outside + text[position:])
        assert not left.replace("\0", "").strip(), seed
