from sourcebook.evidence import Claim
from sourcebook.report.changes import compare_versions
from sourcebook.report.structure import Report
from support.checking import document

HOTELS, MEALS = "Hotels are paid up to 140 euros.", "Meals are paid up to 30 euros."


def claim(text, section_id="s1", quote="", start=0, **more):
    citation = document("a.md", quote or text, start=start).cite()
    return Claim(text=text, section_id=section_id, verdict="supported", citations=[citation], **more)


def changes(old, new):
    found = compare_versions(Report(claims=old), Report(claims=new))
    return [(c.kind, c.old and c.old.text, c.new and c.new.text) for c in found]


def test_text_that_moved_in_its_source_or_in_the_report_is_no_change():
    assert changes([claim(HOTELS), claim(MEALS)], [claim(MEALS, "s2", start=900), claim(HOTELS)]) == []


def test_each_edit_is_paired_with_its_own_earlier_version():
    hotels, meals = HOTELS.replace("140", "175"), MEALS.replace("30", "35")
    assert changes([claim(HOTELS), claim(MEALS)], [claim(meals), claim(hotels)]) == [
        ("changed", MEALS, meals),
        ("changed", HOTELS, hotels),
    ]


def test_a_reworded_claim_is_paired_by_its_quote():
    new = claim("The lodging cap is now €175.", quote=HOTELS.replace("140", "175"))
    assert changes([claim(HOTELS)], [new]) == [("changed", HOTELS, new.text)]


def test_unrelated_claims_are_added_and_withdrawn():
    canteen = "The canteen is on the third floor."
    assert changes([claim(HOTELS)], [claim(canteen)]) == [
        ("added", None, canteen),
        ("withdrawn", HOTELS, None),
    ]


def test_a_claim_that_became_superseded_has_changed():
    assert changes([claim(HOTELS)], [claim(HOTELS, superseded=True)]) == [("changed", HOTELS, HOTELS)]
