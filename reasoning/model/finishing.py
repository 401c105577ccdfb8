"""The passes over a whole draft: taking out repeats and evening out terms, and then the summary."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from ...checking.checker import Checker
from ...checking.repair import KeyedDraft, check_drafts
from ...checking.tables import claim_text
from ...evidence import Claim, Evidence
from ...models.gateway import Gateway
from ...models.tokens import count_tokens
from ...prompts import TEMPLATES
from ...report.structure import ABSTRACT, SectionPlan, Written
from ...settings import Settings
from ..calculations import with_calculations
from ..protocol import Brief
from .editor import ModelEditor
from .effort import effort_of
from .lengths import count_words, reply_tokens, statements_in, summary_words
from .prompting import Field, as_text, optional, prompt
from .replies import Polish
from .writing import shared_brief

_MOST_REMOVED = 0.2  # of a report's sentences


class Finisher:
    def __init__(self, gateway: Gateway, checker: Checker, settings: Settings) -> None:
        self._gateway, self._checker, self._settings = gateway, checker, settings

    async def summary(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> Written:
        """After the last pass, whose rewordings are judged with it. One that fails is dropped."""
        known = [c for c in claims if c.verdict != "unchecked" or c.form == "header"]
        if len(_by_section(known)) < 2:  # a single section leads with the answer itself
            return Written()
        repeats, texts = await self._polish(brief, claims)
        repeated = {id(claims[at]) for at in repeats}
        summary = await self._draft(brief, [c for c in known if id(c) not in repeated], evidence)
        keys: dict[str, Evidence] = {}
        text = "\n\n".join(f"{text} {_keys_of(claims[at], keys, evidence)}" for at, text in texts.items())
        editor = ModelEditor(self._gateway, brief.outline.terms)
        written, reworded = await check_drafts([summary, KeyedDraft("", text, keys)], self._checker, editor)
        with_calculations(written.claims, {item.key: item for item in summary.keyed.values()})
        passed = {claim.text: claim for claim in reworded.claims if claim.verdict == "supported"}
        written.last_pass = dict.fromkeys(repeats)
        for at, text in texts.items():
            if text in passed:
                changes = {"text": text, "citations": passed[text].citations}
                written.last_pass[at] = claims[at].model_copy(update=changes)
        return written

    async def _polish(self, brief: Brief, claims: Sequence[Claim]) -> tuple[list[int], dict[int, str]]:
        """The claims that repeat others, and new wordings, by their index."""
        sections = _by_section(claims)
        if not (brief.first_draft and effort_of(self._settings, self._gateway).polishes):
            return [], {}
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
            return [], {}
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
        return [n - 1 for n in removed], {n - 1: text for n, text in texts.items() if text}

    async def _draft(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> KeyedDraft:
        sections = _by_section(claims)
        keys: dict[str, Evidence] = {}
        share = effort_of(self._settings, self._gateway).outline / len(sections)
        blocks = [
            _block(brief, name, _findings(own, keys, evidence, share)) for name, own in sections.items()
        ]
        words = summary_words(
            self._settings, sum(count_words(c.text) for c in claims), brief.outline.recommends
        )
        planned = brief.outline.summary or SectionPlan(section_id=ABSTRACT, title="", words=words)
        fields: dict[str, Field] = shared_brief(brief) | {
            "request": "",
            "question": brief.query,
            "language": brief.language,
            "not_answered": brief.gaps,
            "not_in_library": brief.outline.absent,
            "words": planned.words,
            "statements": statements_in(planned.words),
            "draft": planned.draft,
            "change": planned.instruction,
        }
        request = prompt("abstract", fields, blocks, ["continue"] * bool(planned.draft))
        request.reminder = TEMPLATES["abstract_reminder"].format(words=planned.words)
        draft = await self._gateway.text(
            "writer", request, max_tokens=reply_tokens(planned.words), final=True
        )
        # Its check reads what it cites, and not the whole report's sources.
        cited = set(re.findall(r"\bE\d+\b", draft)) & keys.keys() or keys.keys()
        return KeyedDraft(ABSTRACT, draft, {key: item for key, item in keys.items() if key in cited})


def _by_section(claims: Sequence[Claim]) -> dict[str, list[Claim]]:
    return {name: list(own) for name, own in groupby(claims, key=lambda claim: claim.section_id)}


def _block(brief: Brief, section_id: str, lines: Sequence[str]) -> str:
    title = next((s.title for s in brief.outline.sections if s.section_id == section_id), "")
    return as_text("\n".join([f"## {title}", *lines]))


def _findings(
    claims: Sequence[Claim], keys: dict[str, Evidence], evidence: Mapping[str, Evidence], tokens: float
) -> list[str]:
    """A section's sentences with their keys, as far as its share of the context goes."""
    lines: list[str] = []
    header: list[str] = []
    for claim in claims:
        if claim.form == "header":
            header = claim.cells
            continue
        text = claim_text(header, claim.cells) if claim.cells else claim.text
        if (tokens := tokens - count_tokens(text) - 6) < 0 and lines:
            break
        marks = "(superseded) " * claim.superseded + _keys_of(claim, keys, evidence)
        lines.append(f"{text} {marks}{'[inference]' * (claim.verdict == 'inference')}")
    return lines


def _keys_of(claim: Claim, keys: dict[str, Evidence], evidence: Mapping[str, Evidence]) -> str:
    """Its passages' keys, which are added to `keys` as they are met. A computed figure is its own source."""
    inputs = claim.calculation.inputs if claim.calculation else []
    sources = [evidence[citation.passage] for citation in claim.citations if citation not in inputs]
    if claim.calculation:
        sources.insert(0, Evidence(document="", text=claim.text, kind="tool", calculation=claim.calculation))
    known = {item.key: key for key, item in keys.items()}
    for item in sources:
        keys[known.setdefault(item.key, f"E{len(keys) + 1}")] = item
    return "".join(dict.fromkeys(f"[{known[item.key]}]" for item in sources))
