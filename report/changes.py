"""What a refresh did to a report, claim by claim."""

from .structure import Change, Report


def compare_versions(old: Report, new: Report) -> list[Change]:
    before, after = {c.text for c in old.claims}, {c.text for c in new.claims}
    added = [Change(kind="added", section_id=c.section_id, new=c) for c in new.claims if c.text not in before]
    return added + [
        Change(kind="withdrawn", section_id=c.section_id, old=c) for c in old.claims if c.text not in after
    ]
