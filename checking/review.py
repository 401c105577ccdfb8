"""Where one sentence of a model's draft stands, as it is checked and repaired."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from ..evidence import Claim, Evidence
from ..report.structure import Finding
from .checker import Checker, Examination
from .drafts import Sentence, read_draft
from .inferences import calculates, invention, is_opinion
from .statements import passage_of, statements_of
from .support import Support
from .words import keys_of, words_of

Kind = Literal["fact_error", "citation_missing", "data_mismatch"]

_LABEL_WORDS = 2  # a column's name with more words than this may be a statement


class Review:
    def __init__(self, sentence: Sentence, keyed: Mapping[str, Evidence], checker: Checker) -> None:
        self._keyed, self._checker = keyed, checker
        self.original = self.sentence = sentence
        self.verdict: Literal["supported", "inference", "unsupported"] = "unsupported"
        self.found = Examination(0, "")
        self._trouble: tuple[Kind, str] | None = None  # what was first wrong with it
        self._given_up = sentence.introduces
        if sentence.form == "header":
            self._clean_header()
        else:
            self._check()

    @property
    def doubtful(self) -> bool:
        return self.found.doubtful and self.verdict != "inference" and not self._given_up

    @property
    def repairable(self) -> bool:
        ordered = self.found.fault is not None and self.found.fault.kind == "instruction"
        return (
            self.verdict == "unsupported" and bool(self.found.statements) and not (self._given_up or ordered)
        )

    @property
    def reason(self) -> str:
        return self.found.reason

    @property
    def source(self) -> str:
        return passage_of(self.found.statements)

    def judged(self, supported: bool) -> None:
        reason = f"The model judged that the source {'supports' if supported else 'does not support'} it."
        self.found = replace(self.found, score=float(supported), reason=reason, doubtful=False)
        self._settle()

    def rewritten(self, text: str) -> None:
        old, new = self.sentence, read_draft(text)
        is_row = old.form == "row"
        if not new or len(new[0].cells) != len(old.cells) or (not is_row and new[0].introduces):
            self._given_up = True
            return
        keys = [
            key for key, item in self._keyed.items() if any(s.evidence is item for s in self.found.statements)
        ]
        self.sentence = replace(old, text=new[0].text, cells=new[0].cells, keys=keys, inferred=False)
        if self.sentence.text == old.text:  # asking again would be paid for twice
            self._given_up = True
        else:
            self._check()

    def claim(self, section_id: str) -> Claim:
        sentence, reasoned = self.sentence, self._keys_of_kind("inference")
        return Claim(
            text=sentence.text,
            section_id=section_id,
            verdict=self.verdict,
            citations=[citation for citation in self.found.citations if citation.passage not in reasoned],
            reason=self.reason,
            block=sentence.block,
            form=sentence.form,
            cells=sentence.cells,
        )

    def finding(self, section_id: str, kept: bool) -> Finding | None:
        if self._trouble is None or (self.original.introduces and not self.found.fault):
            return None
        kind, detail = self._trouble
        if not kept:
            repair: Literal["removed", "marked", "rewritten", "recited"] = "removed"
        elif self.sentence.text != self.original.text:
            repair = "rewritten"
        elif kind == "citation_missing":
            repair = "marked" if self.verdict == "inference" else "recited"
        else:
            return None  # the doubt was settled in its favour
        return Finding(
            kind=kind,
            severity="high" if kind != "citation_missing" else "medium" if repair == "removed" else "low",
            section_id=section_id,
            sentence=self.original.text,
            detail=detail,
            repair=repair,
        )

    def _check(self) -> None:
        sentence, everything = self.sentence, list(self._keyed.values())
        cited = [self._keyed[key] for key in sentence.keys if key in self._keyed]
        self.found = self._checker.examine_sentence(sentence, cited or everything)
        if sentence.inferred or (is_opinion(sentence.text) and not self.found.supported):
            self._check_inference(everything)
            return
        if sentence.cells and len({item.document for item in cited}) > 1 and not self.found.fault:
            self._add_other_columns(cited)
            # Sources that differ look like a contradiction to the entailment model, so the judge decides.
            self.found.doubtful |= not self.found.supported and bool(self.found.statements)
        elif cited and len(cited) < len(everything) and not self.found.supported:
            elsewhere = self._checker.examine_sentence(sentence, everything)
            if elsewhere.supported or not (self.found.statements or self.found.fault):
                self.found, cited = elsewhere, []
        if not cited and not self.found.supported:
            self.found.doubtful = False  # the judge is asked only about a source that the writer named
        if not cited and self.found.supported:
            self._note("citation_missing", "It did not cite the source that supports it.")
        self._settle()

    def _add_other_columns(self, cited: Sequence[Evidence]) -> None:
        """A row that compares documents rests on each, though one of them may hold all its words."""
        for item in cited:
            if item.document not in {statement.evidence.document for statement in self.found.statements}:
                support = Support("; ".join(self.sentence.cells), statements_of([item]))
                closest = [s for s in support.chosen[:1] if len(support.wanted & s.piece.keys) > 1]
                self.found.statements = [*self.found.statements, *closest]

    def _check_inference(self, evidence: Sequence[Evidence]) -> None:
        text, found = self.sentence.in_context if self.sentence.cells else self.sentence.text, self.found
        fault = invention(text, evidence)
        # A source's own sentence with a figure or a "not" changed is an error, whatever it is called.
        if not fault and found.distorts and not (found.fault and calculates(text, evidence)):
            self.found = replace(found, doubtful=False)
        elif fault:
            self.found = Examination(0, fault.reason, found.statements, fault)
            self._given_up = True
        else:
            self.verdict = "inference"
            basis = found.statements if self.sentence.keys else []
            self.found = Examination(found.score, "It goes beyond what the sources say.", basis)
            if not self.sentence.inferred:
                self._note("citation_missing", "It is reasoning or advice, and was not marked as such.")
            return
        self._settle()

    def _settle(self) -> None:
        found, reasoned = self.found, self._keys_of_kind("inference")
        if found.supported:
            rests_on_reasoning = any(statement.evidence.key in reasoned for statement in found.statements)
            self.verdict = "inference" if rests_on_reasoning else "supported"
            return
        self.verdict = "unsupported"
        if found.fault and found.fault.kind == "figure":
            self._note("data_mismatch", found.reason)
        elif found.fault or any(key in self._keyed for key in self.sentence.keys):
            self._note("fact_error", found.reason)
        else:
            self._note("citation_missing", f"It cites no source that it was given. {found.reason}")

    def _note(self, kind: Kind, detail: str) -> None:
        self._trouble = self._trouble or (kind, detail)

    def _keys_of_kind(self, kind: str) -> set[str]:
        return {item.key for item in self._keyed.values() if item.kind == kind}

    def _clean_header(self) -> None:
        """A column's name is the writer's to choose, but may not state anything."""
        evidence, header = list(self._keyed.values()), self.sentence
        known = {
            key for statement in statements_of(evidence) for key in statement.piece.keys | statement.context
        }
        for column, cell in enumerate(header.cells):
            size = sum(0.4 if word.is_han else 1 for word in words_of(cell) if word.counts)
            fault = invention(cell.lower(), evidence)
            if fault or (size > _LABEL_WORDS and len(keys_of(cell) - known) > size / 4):
                header.cells[column] = ""
        header.text = f"| {' | '.join(header.cells)} |"


def tidy(reviews: Sequence[Review]) -> list[Review]:
    """Those to publish: none twice, and a lead-in or header only with something under it."""
    passed = [review for review in reviews if review.verdict != "unsupported"]
    said = {review.sentence.text for review in passed if review.sentence is review.original}
    kept: list[Review] = []
    for review in reviews:
        sentence = review.sentence
        if sentence.introduces:
            under = [other for other in passed if other.sentence.lead is review.original]
            # What its items were checked together with stands or falls with them.
            if shown := next((o for o in under if o.found.with_lead or sentence.form == "header"), None):
                if review.verdict == "unsupported":
                    review.verdict, review.found = shown.verdict, shown.found
            elif any(word.denies for word in words_of(sentence.text)) and review.verdict == "unsupported":
                passed = [other for other in passed if other not in under]  # alone, they say the opposite
            elif not under and any(other.original.lead is review.original for other in reviews):
                continue
        if review.verdict == "unsupported" or (sentence.lead and review not in passed):
            continue
        if sentence is not review.original and sentence.text in said:
            continue
        if sentence.cells or sentence.lead or all(sentence.text != other.sentence.text for other in kept):
            kept.append(review)
            said.add(sentence.text)
    return kept
