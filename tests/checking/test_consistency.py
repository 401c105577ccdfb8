from sourcebook.checking.consistency import compare_sections
from sourcebook.evidence import Claim
from support.checking import EXACT_ONLY, document

LEAVE = "Employees receive 25 days of annual leave."


def claim(section_id, text, name="a.md", **more):
    fields = {"verdict": "supported", "citations": [document(name, text).cite()]} | more
    return Claim(text=text, section_id=section_id, **fields)


def test_a_point_is_made_once_for_each_document():
    claims = [
        claim("s1", LEAVE),
        claim("s2", "Staff receive 25 days annual leave."),
        claim("s3", LEAVE, "b.md"),
    ]
    assert compare_sections(claims, EXACT_ONLY) == ([claims[0], claims[2]], [])


def test_a_lead_in_goes_with_its_last_item():
    lists = [[claim(s, "Parties carry:"), claim(s, "two phones", form="item")] for s in ("s1", "s2")]
    assert compare_sections([*lists[0], *lists[1]], EXACT_ONLY)[0] == lists[0]


def test_sections_that_disagree_get_a_finding_where_it_can_be_mended():
    claims = [
        claim("s1", LEAVE),
        claim("s1", "Contractors may use the car park."),
        claim("s2", LEAVE.replace("25", "20"), "b.md", verdict="quoted"),
        claim("s3", "Contractors may not use the car park.", "b.md"),
    ]
    kept, findings = compare_sections(claims, EXACT_ONLY)
    assert kept == claims
    assert [(f.kind, f.section_id, f.sentence) for f in findings] == [
        ("data_mismatch", "s1", LEAVE),
        ("logic_conflict", "s3", claims[3].text),
    ]


def test_another_case_or_a_labelled_old_rule_is_no_disagreement():
    claims = [
        claim("s1", LEAVE),
        claim("s2", "Apprentices receive 15 days of annual leave."),
        claim("s3", LEAVE.replace("25", "20"), "old.md", superseded=True),
    ]
    assert compare_sections(claims, EXACT_ONLY) == (claims, [])
