import pytest

from sourcebook.language.terms import terms


def test_english_is_stemmed_without_stop_words():
    assert terms("The owner's appeals, and APPEALED_cases: not 30") == [
        *["owner", "appeal", "appeal", "case", "not", "30"]
    ]


def test_chinese_is_paired_between_other_words():
    assert terms("南极站2号 猫，API接口") == ["南极", "极站", "2", "号", "猫", "api", "接口"]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("Café Zu\u0308rich", "cafe zurich"),
        ("ＧＤＰＲ　２０１６", "GDPR 2016"),
        ("of\ufb01ce re\u00adtention", "office retention"),
        ("“owner’s”—rights\u00a0apply", "owner's rights apply"),
        ("bad\udc80byte\0here", "bad byte here"),
    ],
)
def test_ways_of_typing_give_the_same_terms(typed, clean):
    assert terms(typed) == terms(clean) != []


def test_hindi_words_stay_whole_and_thai_is_matched_in_pairs():
    assert len(terms("हिन्दी भाषा")) == 2
    assert set(terms("วันลา")) <= set(terms("พนักงานมีวันลาสิบวัน"))
