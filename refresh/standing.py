"""When a refresh has a section written again, sentences whose sources still stand are kept as they were."""

from collections.abc import Sequence

from ..evidence import Claim


def with_standing(standing: Sequence[Claim], rewritten: Sequence[Claim]) -> list[Claim]:
    """The new text, with each standing claim in place of its rewording, or else after its old neighbour."""
    waiting, claims = list(standing), list[Claim]()
    for claim in rewritten:
        same = next((old for old in waiting if _says_the_same(old, claim)), None)
        if same:
            waiting.remove(same)
        claims.append(same.model_copy(update={"block": claim.block}) if same else claim)

    place = 0
    for old in standing:
        if old in waiting:
            claims.insert(place, old.model_copy(update={"block": _block_for(old, claims, place)}))
        place = 1 + next(i for i, claim in enumerate(claims) if claim.text == old.text)
    return claims


def _says_the_same(old: Claim, new: Claim) -> bool:
    quotes = {citation.quote for citation in new.citations}
    reworded = new.verdict != "inference" and quotes and quotes == {c.quote for c in old.citations}
    return old.form == new.form and (old.text == new.text or bool(reworded))


def _block_for(old: Claim, claims: Sequence[Claim], place: int) -> int:
    """A sentence joins the paragraph before it, and a row its table. Anything else opens a block."""
    joins = {"sentence": ("sentence",), "row": ("header", "row")}.get(old.form, ())
    if place and claims[place - 1].form in joins:
        return claims[place - 1].block
    return 1 + max((claim.block for claim in claims), default=0)
