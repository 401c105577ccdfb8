import pytest

from sourcebook.language.sentences import sentences


@pytest.mark.parametrize(
    "marked",
    [
        "Fees are due. ¶Are they late? ¶Pay now!",
        "Dr. J. R. Example paid $3.50 on Jan. 5, e.g. by card. ¶See Art. 7 and No. 4.",
        "It was sold to Example Co. Ltd. in May. ¶It belongs to Example Inc. ¶The U.S. Navy objects.",
        "It follows the EU-U.S. Data Privacy Framework. ¶Transfers are made to the U.S. ¶They are logged.",
        "The answer is no. ¶Nobody may.",
        "1. Pay the fee. ¶It is listed in Schedule A. ¶Payment is final.",
        'She said "Stop." ¶"Why?" he asked.',
        "It recurs every year . ¶It is `` seasonal . '' ¶the index shows it .",
        "the invoice was late. ¶we paid approx. ten days after.",
        "iPhones are covered. ¶eBay is not. ¶See example.com/a.b for v1.2.3 and more.",
        "It rose.[3] ¶Then it fell... and stayed.",
        "| Example Ltd. | Paid. Late. |\n¶Next line",
        "费用为3.5元。¶他说：“必须付款。”¶对吗？！¶对。",
        "“可以吗？”他问。¶《你好！世界》已出版。",
        "可以退款吗?¶可以.¶请联系我们",
    ],
)
def test_boundaries(marked):
    assert sentences(marked.replace("¶", "")) == [part.strip() for part in marked.split("¶")]


def test_blank_text_has_none():
    assert sentences(" \n\n ") == []
