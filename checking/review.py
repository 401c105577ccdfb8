"""Where one sentence of a model's draft stands, as it is checked and repaired."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from ..evidence import Claim, Evidence
from ..library.parsers.figures import stated_scale
from ..report.structure import Finding
from .checker import Checker, Examination
from .drafts import Sentence, read_draft
from .inferences import invention, is_opinion
from .judging import Case, Judgement, case_of, examination_of
from .statements import statements_of
from .words import keys_of, words_of

Kind = Literal["fact_error", "citation_missing", "data_mismatch"]

_NEXT_TO = 10  # characters between passages
_LABEL_WORDS = 2  # a column's name with more words than this may be a statement


class SentenceReview:
    def __init__(self, sentence: Sentence, keyed: Mapping[str, Evidence], checker: Checker) -> None:
        self._keyed, self._checker = keyed, checker
        self.original = self.sentence = sentence
        self.verdict: Literal["supported", "inference", "unchecked", "unsupported"] = "unchecked"
        self.found = Examination("unchecked", "")
        self.pending = False  # it waits for the judge
        self._inferred = sentence.inferred or is_opinion(sentence.text)
        self._trouble: tuple[Kind, str] | None = None  # what was first wrong with it
        self._given_up = sentence.introduces
        if sentence.form == "header":
            self._clean_header()
        else:
            self._check_exactly()

    @property
    def repairable(self) -> bool:
        return self.verdict == "unsupported" and bool(self.found.statements) and not self._given_up

    @property
    def case(self) -> Case:
        fault = "" if self.pending else self.found.reason
        return case_of(self.sentence, self._inferred)._replace(fault=fault, written=self.sentence.text)

    @property
    def sources(self) -> list[Evidence]:
        """What its judge reads: what it cites, with the passages next to that, and what it resembles."""
        cited, closest = self._cited, [statement.evidence for statement in self.found.statements]
        if not (cited or (closest and (self._inferred or self.sentence.introduces))):
            return list(self._keyed.values())
        return [e for e in self._keyed.values() if e in closest or any(_adjoins(e, other) for other in cited)]

    def judged(self, judgement: Judgement | None, corrects: bool = False) -> None:
        """Without the model's judgement, the local checker's stands. None overrules an exact check."""
        if judgement is None and not self.pending:
            self._given_up = True
        elif judgement is None:
            self._settle(self._checker.examine(self.sentence.in_context, self._evidence))
        elif self.pending:
            # A lead-in that states nothing takes its items' verdict.
            bare = self.sentence.introduces and judgement.verdict == "supported" and not judgement.statements
            self._settle(
                Examination("unchecked", "") if bare else examination_of(judgement, self.found.statements)
            )
        if self.repairable and corrects and judgement:
            self._correct(judgement)

    def give_up(self) -> None:
        """The budget is spent: only what the local checker confirms is kept."""
        if self.pending:
            self.judged(None)
            if self.verdict == "unchecked" and not self.sentence.introduces:
                self.verdict = "unsupported"
                self._note("fact_error", self.found.reason)

    def _correct(self, judgement: Judgement) -> None:
        old, new = self.sentence, read_draft(judgement.correction)
        is_row = old.form == "row"
        if not new or len(new[0].cells) != len(old.cells) or (not is_row and new[0].introduces):
            self._given_up = True
            return
        whole = new[0].text if is_row else " ".join(sentence.text for sentence in new)
        if whole == old.text:  # asking again would be paid for twice
            self._given_up = True
            return
        self.sentence, self._inferred = replace(old, text=whole, cells=new[0].cells, inferred=False), False
        self._check_exactly()
        # The judge wrote it from these passages. If the local checker agrees, it needs no further call.
        if self.pending and (
            named := list({s.evidence.key: s.evidence for s in judgement.statements}.values())
        ):
            found = self._checker.examine(self.sentence.in_context, named)
            if found.supported:
                self._settle(found)

    def claim(self, section_id: str) -> Claim:
        sentence = self.sentence
        return Claim(
            text=sentence.text,
            section_id=section_id,
            verdict=self.verdict,
            citations=[c for c in self.found.citations if c.passage not in self._reasoned],
            reason=self.found.reason,
            block=sentence.block,
            form=sentence.form,
            cells=sentence.cells,
            ordered=sentence.ordered,
        )

    def finding(self, section_id: str, kept: bool) -> Finding | None:
        if self._trouble is None:
            return None
        kind, detail = self._trouble
        if not kept:
            repair: Literal["removed", "marked", "rewritten", "recited"] = "removed"
        elif self.sentence.text != self.original.text:
            repair = "rewritten"
        else:
            repair = "marked" if self.verdict == "inference" else "recited"
        return Finding(
            kind=kind,
            severity="high" if kind != "citation_missing" else "medium" if repair == "removed" else "low",
            section_id=section_id,
            sentence=self.original.text,
            detail=detail,
            repair=repair,
            correction=self.sentence.text if repair == "rewritten" else "",
        )

    @property
    def _cited(self) -> list[Evidence]:
        return [self._keyed[key] for key in self.sentence.keys if key in self._keyed]

    @property
    def _evidence(self) -> list[Evidence]:
        """All of the section's, with what it cites first."""
        return list({item.key: item for item in (*self._cited, *self._keyed.values())}.values())

    @property
    def _reasoned(self) -> set[str]:
        return {item.key for item in self._keyed.values() if item.kind == "inference"}

    def _check_exactly(self) -> None:
        text = self.sentence.in_context
        found = self._checker.examine_exactly(text, self._evidence, calculates=self._inferred)
        if found.is_exact:
            self._settle(found)
        else:
            self.found, self.pending = found, True

    def _settle(self, found: Examination) -> None:
        self.found, self.verdict, self.pending = found, found.verdict, False
        if found.mismatch or (found.contradicted if self._inferred else found.verdict == "unsupported"):
            self.verdict = "unsupported"
            if found.mismatch and found.mismatch.kind == "figure":
                self._note("data_mismatch", found.reason)
            elif self._cited or found.mismatch or found.statements:
                self._note("fact_error", found.reason)
            else:
                self._note("citation_missing", f"It cites no source that it was given. {found.reason}")
        elif self._inferred:
            self.verdict = "inference"
            basis = found.statements if self.sentence.keys else []
            self.found = Examination("unchecked", "It goes beyond what the sources say.", statements=basis)
            if not self.sentence.inferred:
                self._note("citation_missing", "It is reasoning or advice, and was not marked as such.")
        elif found.supported:
            used = {statement.evidence.key for statement in found.statements}
            if used & self._reasoned:
                self.verdict = "inference"
            if used.isdisjoint(item.key for item in self._cited) and not self.sentence.introduces:
                self._note("citation_missing", "It did not cite the source that supports it.")
        elif self._trouble:  # a wrong sentence comes back only once it is confirmed
            self.verdict = "unsupported"

    def _note(self, kind: Kind, detail: str) -> None:
        self._trouble = self._trouble or (kind, detail)

    def _clean_header(self) -> None:
        """A column's name is the writer's to choose, but may not state anything."""
        evidence, header = list(self._keyed.values()), self.sentence
        known = {
            key for statement in statements_of(evidence) for key in statement.piece.keys | statement.context
        }
        known |= keys_of(" ".join(f"{item.title} {item.status}" for item in evidence))
        for column, cell in enumerate(header.cells):
            size = sum(0.4 if word.is_han else 1 for word in words_of(cell) if word.counts)
            states = size > _LABEL_WORDS and len(keys_of(cell) - known) > size / 4
            if states or invention(cell.lower(), evidence):
                notes = re.findall(r"\((?:in )?\S{0,3} ?\w+\)", cell)  # its figures need their scale
                header.cells[column] = next(filter(stated_scale, notes), "")
        header.text = f"| {' | '.join(header.cells)} |"


def _adjoins(one: Evidence, other: Evidence) -> bool:
    apart = max(one.start - other.end, other.start - one.end)
    return (one.document, one.headings) == (other.document, other.headings) and apart <= _NEXT_TO


def tidy(reviews: Sequence[SentenceReview]) -> list[SentenceReview]:
    """Those to publish: none twice, and a lead-in or header only with something under it."""
    passed = [review for review in reviews if review.verdict != "unsupported"]
    said = {review.sentence.text for review in passed if review.sentence is review.original}
    kept: list[SentenceReview] = []
    for review in reviews:
        sentence = review.sentence
        if sentence.introduces:
            under = [other for other in passed if other.sentence.lead is review.original]
            # What its items were checked together with stands or falls with them.
            leaning = [other for other in under if other.sentence.in_context != other.sentence.text]
            if review.verdict == "unsupported":
                passed = [other for other in passed if other not in leaning]
            elif not under and any(other.original.lead is review.original for other in reviews):
                continue
            elif under and review.verdict == "unchecked" and (leaning or not review.found.reason):
                shown = next((other for other in under if other.verdict == "supported"), under[0])
                review.verdict, review.found = shown.verdict, shown.found
        if review not in passed or (sentence is not review.original and sentence.text in said):
            continue
        if sentence.cells or sentence.lead or all(sentence.text != other.sentence.text for other in kept):
            kept.append(review)
            said.add(sentence.text)
    return kept
