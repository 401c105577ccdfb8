"""What a reading's chances mean for a brief."""

from sourcebook import Evidence
from sourcebook.reasoning.quotes.reading import Reading


def passage(document, start=0, *headings):
    return Evidence(document=document, text="A rule.", start=start, headings=list(headings))


def reading(*chances, directness=1.0):
    return Reading(list(chances), directness, is_plain=False)


def test_passages_of_one_section_are_no_rivals():
    assert not reading((passage("a", 0, "Fees"), 0.5), (passage("a", 900, "Fees"), 0.4)).is_doubtful
    assert reading((passage("a", 0, "Fees"), 0.5), (passage("a", 900, "Term"), 0.4)).is_doubtful


def test_a_long_text_without_headings_is_not_one_section():
    assert reading((passage("a"), 0.5), (passage("a", 50_000), 0.4)).is_doubtful


def test_a_passage_without_rivals_is_doubtful_if_it_does_not_speak_to_the_question():
    assert reading((passage("a"), 0.99), directness=0.4).is_unlikely


def test_a_line_from_another_document_must_be_likelier_to_be_quoted():
    best, home, away = passage("a", 0, "Fees"), passage("a", 900, "Term"), passage("b")
    assert reading((best, 0.8), (away, 0.1), (home, 0.08)).worth_quoting() == [best, home]


def test_many_equal_rivals_are_not_all_quoted():
    assert len(reading(*((passage(name), 0.1) for name in "abcdefgh")).worth_quoting()) == 3
