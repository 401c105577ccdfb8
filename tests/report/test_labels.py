import re

import pytest

from sourcebook.report.labels import PHRASES, label


@pytest.mark.parametrize("language", ["zh", "de", "fr", "es", "pt", "it", "ja"])
def test_each_language_has_every_phrase_with_the_same_blanks(language):
    english, phrases = PHRASES["en"], PHRASES[language]
    assert {key for key in english if not key.endswith("_one")} <= phrases.keys()
    for key, phrase in phrases.items():
        assert sorted(re.findall("{.*?}", phrase)) == sorted(re.findall("{.*?}", english[key])), key


def test_one_is_singular():
    assert [label("searched", "en", count=n) for n in (1, 2)] == [
        "Searched 1 document.",
        "Searched 2 documents.",
    ]
    assert label("searched", "zh", count=1) == "共检索 1 份文档。"


def test_a_language_may_be_named_and_an_unknown_one_is_english():
    assert [label("references", name) for name in ("Deutsch", "Swahili")] == ["Quellen", "References"]


def test_values_stay_as_given_and_lists_are_joined():
    assert "“{choices}”" in label("which_meaning", "en", term="{choices}", choices=["a", "b"])
    assert "甲、乙" in label("which_meaning", "zh", term="x", choices=["甲", "乙"])
