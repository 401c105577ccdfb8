from email.message import EmailMessage
from pathlib import Path

import compressed_rtf
import pytest

from sourcebook.errors import ReadError
from sourcebook.library.parsers import read_file
from sourcebook.settings import Settings
from support.files import read
from support.outlook import compound_file, properties


def email(subject, text, **attachments):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "李明 <li@example.org>"
    message["Date"] = "Mon, 3 Mar 2025 09:00:00 +0100"
    message.set_content(text)
    for name, data in attachments.items():
        if isinstance(data, EmailMessage):
            message.add_attachment(data)
        else:
            message.add_attachment(data, "application", "octet-stream", filename=name.replace("_", "."))
    return message


def test_attachments_are_documents_and_a_bad_one_costs_no_other():
    inner = email("Quote", "See the sheet.", prices_csv=b"Item,Fee\nAudit,95\n")
    outer = email(
        "报价", "Effective date: 1 May 2026", note_txt=b"One.", bad_docx=b"junk", tool_exe=b"MZ", inner=inner
    )
    outer.add_attachment(b"Two.", "text", "plain", filename="note.txt")
    Path("mail.eml").write_bytes(outer.as_bytes())
    mail, *attached = read_file(Path("mail.eml"), Settings())
    assert (mail.id, mail.title, mail.date) == (None, "报价", "2025-03-03")
    assert mail.text.startswith(
        "Subject: 报价\n\nFrom: 李明 <li@example.org>\n\nDate: 2025-03-03 09:00 +0100"
    )
    assert [(document.id, document.text.split("\n")[-1]) for document in attached] == [
        ("note.txt", "One."),
        ("Quote.eml", "See the sheet."),
        ("Quote.eml/prices.csv", "| Audit | 95 |"),
        ("note (2).txt", "Two."),
    ]
    assert mail.problems[0][1].startswith("attachment 'bad.docx': it is damaged")
    assert mail.left_out == ["attachment 'tool.exe', of a kind that is not read"]


def test_the_html_body_is_preferred_and_read_once():
    message = email("Fee", "It is 900 600.")
    message.add_alternative("<p>It is <s>900</s> 600.</p>", subtype="html")
    assert read(message.as_bytes(), ".eml").text.endswith("+0100\n\nIt is [deleted: 900] 600.")


def test_a_chinese_email_from_an_old_program():
    header = "Subject: 关于交货时间的通知\nContent-Type: text/plain; charset=gb2312"
    data = f"{header}\n\n托盘星期四到达，联系人朱镕。".encode("gbk")
    assert read(data, ".eml").text == "Subject: 关于交货时间的通知\n\n托盘星期四到达，联系人朱镕。"


def test_an_email_that_is_cut_short_says_so():
    data = email("Fee", "It is 600.", note_txt=b"One two three." * 20).as_bytes()
    assert "cut short" in read(data[:-200], ".eml").problems[0][1]


def test_an_outlook_message_with_a_file_and_a_message_attached():
    html = rb"{\rtf1\ansi\ansicpg936\fromhtml1{\*\htmltag <p>}\'cd\'d0\'c5\'cc \htmlrtf x\htmlrtf0 "
    html += rb"{\*\htmltag <s>}9{\*\htmltag </s>} 6}"
    sender = {0x37: "Delivery", 0x0C1A: "Ann", 0x5D01: "ann@example.org", 0x0E04: "Bo"}
    tree = properties(sender | {0x1009: compressed_rtf.compress(html)}, {0x39: 133854660000000000})
    tree["__attach_version1.0_#00000000"] = properties({0x3707: "fees.csv", 0x3701: b"A,B\nx,1"}, header=8)
    tree["__attach_version1.0_#00000001"] = {
        "__substg1.0_3701000D": properties({0x37: "Earlier", 0x1000: "On Monday."}, header=24)
    }
    mail = read(compound_file(tree), ".msg")
    assert (mail.title, mail.date) == ("Delivery", "2025-03-03")
    assert mail.text.split("\n\n") == [
        "Subject: Delivery",
        "From: Ann <ann@example.org>",
        "To: Bo",
        "Date: 2025-03-03 09:00 +0000",
        "Attachments: fees.csv, Earlier.msg",
        "托盘 [deleted: 9] 6",
    ]
    assert [(document.id, document.text) for document in mail.attachments] == [
        ("fees.csv", "| A | B |\n| x | 1 |"),
        ("Earlier.msg", "Subject: Earlier\n\nOn Monday."),
    ]


@pytest.mark.parametrize(
    ("data", "suffix", "cause"),
    [
        (b"\x00\x01 no headers", ".eml", "damaged"),
        (b"From: a@example.org\nContent-Type: application/pkcs7-mime\n\nAAAA", ".eml", "encrypted"),
        (b"From: a@example.org\n\n-----BEGIN PGP MESSAGE-----\nAAAA", ".eml", "encrypted"),
        (compound_file(properties({0x1A: "IPM.Note.SMIME"})), ".msg", "encrypted"),
        (compound_file(properties({0x1000: "Text."}))[:1200], ".msg", "damaged"),
    ],
    ids=range(5),
)
def test_refusals_name_their_cause(data, suffix, cause):
    with pytest.raises(ReadError, match=cause):
        read(data, suffix)
