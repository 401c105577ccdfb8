"""The passes over a whole draft: taking out repeats and evening out terms, and then the summary."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from ...checking.checker import Checker
from ...checking.repair import check_draft
from ...checking.tables import row_text
from ...evidence import Claim, Evidence
from ...models.gateway import Gateway
from ...models.tokens import count_tokens
from ...prompts import TEMPLATES
from ...report.structure import ABSTRACT, SectionPlan, Written
from ...settings import Settings
from ..protocol import Brief
from .editor import ModelEditor
from .effort import effort_of
from .lengths import count_words, reply_tokens, summary_words
from .prompting import Field, as_text, optional, prompt
from .replies import Polish
from .writing import shared_brief

_MOST_REMOVED = 0.2  # of a report's sentences


class Finisher:
    def __init__(self, gateway: Gateway, checker: Checker, settings: Settings) -> None:
        self._gateway, self._checker, self._settings = gateway, checker, settings

    async def polish(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> list[Claim]:
        """A rewording that does not pass its check is dropped, and the checked sentence stays."""
        sections = _by_section(claims)
        if len(sections) < 2 or not effort_of(self._settings, self._gateway).polishes:
            return list(claims)
        numbers = {id(claim): number for number, claim in enumerate(claims, 1)}
        blocks = [
            _block(brief, name, [f"{numbers[id(claim)]}. {claim.text}" for claim in own])
            for name, own in sections.items()
        ]
        request = prompt("polish", shared_brief(brief), blocks)
        call = self._gateway.structured(
            "writer", request, Polish, max_tokens=300 + 12 * len(claims), final=True
        )
        if not (reply := await optional(call, "The last pass over the report", self._gateway)):
            return list(claims)
        loose = {
            number: claim
            for number, claim in enumerate(claims, 1)
            if claim.form == "sentence" and not claim.text.endswith((":", "：")) and not claim.calculation
        }
        openers = {numbers[id(own[0])] for own in sections.values()}
        removed = [n for n in dict.fromkeys(reply.repeats) if n in loose and n not in openers]
        removed = removed[: max(1, int(len(claims) * _MOST_REMOVED))]
        texts = {
            each.number: " ".join(each.text.split())
            for each in reply.rewrites
            if each.number in loose
            and each.number not in removed
            and loose[each.number].verdict == "supported"
        }
        reworded = await self._checked({n: (text, loose[n]) for n, text in texts.items() if text}, evidence)
        return [reworded.get(n, claim) for n, claim in enumerate(claims, 1) if n not in removed]

    async def _checked(
        self, changes: dict[int, tuple[str, Claim]], evidence: Mapping[str, Evidence]
    ) -> dict[int, Claim]:
        if not changes:
            return {}
        keys: dict[str, str] = {}
        draft = "\n\n".join(f"{text} {_keys_of(old, keys)}" for text, old in changes.values())
        keyed = {key: evidence[passage] for passage, key in keys.items()}
        checked = await check_draft("", draft, keyed, self._checker, ModelEditor(self._gateway))
        passed = {claim.text: claim for claim in checked.claims if claim.verdict == "supported"}
        return {
            number: old.model_copy(update={"text": text, "citations": passed[text].citations})
            for number, (text, old) in changes.items()
            if text in passed
        }

    async def summary(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> Written:
        sections = _by_section(
            [claim for claim in claims if claim.verdict != "unchecked" or claim.form == "header"]
        )
        if len(sections) < 2:  # a single section leads with the answer itself
            return Written()
        keys: dict[str, str] = {}
        share = effort_of(self._settings, self._gateway).outline / len(sections)
        blocks = [_block(brief, name, _findings(own, keys, share)) for name, own in sections.items()]
        words = summary_words(self._settings, sum(count_words(claim.text) for claim in claims))
        planned = brief.outline.summary or SectionPlan(section_id=ABSTRACT, title="", words=words)
        fields: dict[str, Field] = shared_brief(brief) | {
            "request": "",
            "question": brief.query,
            "language": brief.language,
            "not_answered": brief.gaps,
            "not_in_library": brief.outline.absent,
            "words": planned.words,
            "draft": planned.draft,
            "change": planned.instruction,
        }
        request = prompt("abstract", fields, blocks, ["continue"] * bool(planned.draft))
        request.reminder = TEMPLATES["abstract_reminder"].format(words=planned.words)
        draft = await self._gateway.text(
            "writer", request, max_tokens=reply_tokens(planned.words), final=True
        )
        # Its check reads what it cites, and not the whole report's sources.
        cited = set(re.findall(r"\bE\d+\b", draft)) & set(keys.values()) or set(keys.values())
        keyed = {key: evidence[passage] for passage, key in keys.items() if key in cited}
        return await check_draft(ABSTRACT, draft, keyed, self._checker, ModelEditor(self._gateway))


def _by_section(claims: Sequence[Claim]) -> dict[str, list[Claim]]:
    return {name: list(own) for name, own in groupby(claims, key=lambda claim: claim.section_id)}


def _block(brief: Brief, section_id: str, lines: Sequence[str]) -> str:
    title = next((s.title for s in brief.outline.sections if s.section_id == section_id), "")
    return as_text("\n".join([f"## {title}", *lines]))


def _findings(claims: Sequence[Claim], keys: dict[str, str], tokens: float) -> list[str]:
    """A section's sentences with their keys, as far as its share of the context goes."""
    lines: list[str] = []
    header: list[str] = []
    for claim in claims:
        if claim.form == "header":
            header = claim.cells
            continue
        text = row_text(header, claim.cells) if claim.cells else claim.text
        if (tokens := tokens - count_tokens(text) - 6) < 0 and lines:
            break
        marks = "(superseded) " * claim.superseded + _keys_of(claim, keys)
        lines.append(f"{text} {marks}{'[inference]' * (claim.verdict == 'inference')}")
    return lines


def _keys_of(claim: Claim, keys: dict[str, str]) -> str:
    """Its passages' keys, which are added to `keys` as they are met."""
    passages = dict.fromkeys(citation.passage for citation in claim.citations)
    return "".join(f"[{keys.setdefault(passage, f'E{len(keys) + 1}')}]" for passage in passages)
