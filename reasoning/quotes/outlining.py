"""Sharing out the evidence among sections, so that no point is made twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from ...checking.conflicts import superseded
from ...evidence import Evidence
from ...language.questions import split, subject, subject_terms
from ...language.terms import terms
from ...library import Library, Scope
from ...plans import ExecutionRecord, Plan
from ...report.labels import label
from ...report.structure import Outline, SectionPlan
from ...retrieval import ANSWER, UNSURE, Retriever
from ...retrieval.excerpts import Excerpt, is_quotable, stands_alone, word_count
from ...retrieval.selection import repeats
from ..protocol import Brief
from .intent import broad_subject, is_about_library, is_broad
from .phrases import phrase
from .summarising import leading_lines
from .titles import title_of, topic_of
from .topics import Topic, topics_of
from .writing import Choice, choose, whole_excerpts, within_budget

_SHORT_ANSWER_WORDS = 220
_REPORT_WORDS = 950
_SECTION_WORDS = 420
_CHAPTER_WORDS = 110
_SUPPLIED_WORDS = 400
_THEMES = 8


@dataclass
class _Draft:
    section: SectionPlan
    choice: Choice
    limit: int = _SECTION_WORDS
    supplied: bool = False
    parts: int = 1
    kept: list[Excerpt] = field(default_factory=list)
    spare: list[Excerpt] = field(default_factory=list)


class Outliner:
    def __init__(self, brief: Brief, library: Library, scope: Scope, words: int | None) -> None:
        self._brief = brief
        self._library = library
        self._scope = scope
        self._words = words
        self._retriever = Retriever(library, scope)
        self._is_survey = is_broad(brief.query) and not brief.skill and len(split(brief.query)) == 1
        self._short = brief.report_type == "short_answer"

    def outline(
        self, plan: Plan, records: Sequence[ExecutionRecord], given: Outline | None
    ) -> tuple[Outline, list[str]]:
        pool = [found for record in records if not record.documents for found in record.evidence]
        drafts, gaps = self._drafts(topics_of(self._brief, plan, records, given), pool, bool(given))
        self._share_out(drafts := drafts if given else _merged(drafts), given)
        # A doubtful part whose quotes all went to other sections has had no answer of its own.
        for section in (d.section for d in drafts if d.section.doubtful and not d.kept and not given):
            listed = phrase("closest_only", self._brief.language, part=section.title)
            gaps = [*(gap for gap in gaps if gap != listed), section.title]
        drafts = [draft for draft in drafts if draft.kept]
        if given and self._brief.skill and not drafts:
            # The skill's questions stay listed as gaps, and the user's own is still answered.
            about = subject(self._brief.query)
            asked = SectionPlan(
                section_id="s1", title=label("overview", self._brief.language), question=about
            )
            plain = Outliner(
                self._brief.model_copy(update={"skill": None}), self._library, self._scope, self._words
            )
            return plain.outline(plan, records, Outline(sections=[asked]))[0], gaps
        sections = [draft.section for draft in drafts]
        doubtful = any(section.doubtful for section in sections)
        for draft in drafts:
            if draft.section.doubtful and not given:
                draft.section.title = phrase("closest", self._brief.language, part=draft.section.title)
        if self._short and sections and not given:
            entries = [each.entry for draft in drafts for each in draft.kept]
            entries += [each.entry for draft in drafts for each in draft.spare]
            words = sum(section.words for section in sections)
            sections = [
                SectionPlan(
                    section_id="",
                    title="",
                    question=self._brief.query,
                    evidence=entries,
                    words=words,
                    doubtful=doubtful,
                )
            ]
        for number, section in enumerate(sections, 1):
            section.section_id = section.section_id or f"s{number}"
        leading = [draft.kept[0].evidence for draft in drafts]
        title = (given and given.title) or title_of(self._brief.query, leading, doubtful)
        if len(sections) > 1 and not given and sections[0].title == broad_subject(self._brief.query):
            sections[0].title = label("overview", self._brief.language)
        return Outline(title=title, sections=sections), gaps

    def _drafts(
        self, topics: list[Topic], pool: list[Evidence], given: bool
    ) -> tuple[list[_Draft], list[str]]:
        drafts, gaps = [], []
        surveyed = broad_subject(self._brief.query) if self._is_survey else ""
        for topic in topics:
            if topic.supplied:
                drafts.append(self._supplied(topic))
            elif topic.summarises:
                drafts.append(_Draft(topic.section, Choice(leading_lines(topic.found), []), _CHAPTER_WORDS))
            elif is_about_library(topic.part.query) and topic.found:
                drafts += self._themes(topic, one_section=given)
            elif draft := self._searched(topic, topic.found or pool):
                drafts.append(draft)
                # A heading shows the doubt, but a short answer has none and a given one stays as it is.
                if topic.section.doubtful and (self._short or given):
                    gaps.append(phrase("closest_only", self._brief.language, part=topic.part.asked))
            elif not (surveyed and topic.part.context == surveyed):  # nobody asked for a survey's headings
                gaps.append(
                    topic.part.asked if topic.part.context else topic.section.question or topic.section.title
                )
        return drafts, list(dict.fromkeys(gaps))

    def _searched(self, topic: Topic, found: Sequence[Evidence]) -> _Draft | None:
        """One of three outcomes: an answer, the closest passages, or nothing."""
        query = self._retriever.parse(topic.part, self._brief.query)
        ranked = self._retriever.rank(query, found)
        # A part that was planned from a heading of the library is answered from under it.
        under = [each for each in ranked if topic.part.context and topic_of(each) == topic.part.asked]
        if not under and (not ranked or ranked[0].score < UNSURE):
            return None
        topic.section.doubtful = not (under or self._is_survey) and ranked[0].score < ANSWER
        choice = choose(self._retriever.select(query, under or ranked), self._short)
        return _Draft(topic.section, choice) if choice.needed else None

    def _supplied(self, topic: Topic) -> _Draft:
        excerpts = whole_excerpts(topic.supplied)
        if sum(word_count(excerpt.text) for excerpt in excerpts) > (self._words or _SUPPLIED_WORDS):
            asked = set(subject_terms(topic.part.query))
            excerpts.sort(key=lambda excerpt: -len(asked.intersection(terms(excerpt.in_context))))
        return _Draft(topic.section, Choice(excerpts, []), _SUPPLIED_WORDS, supplied=True)

    def _themes(self, topic: Topic, one_section: bool) -> list[_Draft]:
        """A section for each community that the survey of the library reported on."""
        outdated = superseded(topic.found)
        found = {each.key: each for each in topic.found if each.document not in outdated}
        drafts = []
        for community in [] if one_section else self._library.communities(self._scope, _THEMES):
            own = [found[each.key] for each in community.summary if each.key in found]
            section = SectionPlan(section_id="", title=community.title, question=community.title)
            drafts.append(_Draft(section, Choice(list(filter(stands_alone, whole_excerpts(own))), [])))
        if any(draft.choice.needed for draft in drafts):
            return drafts
        return [_Draft(topic.section, Choice(list(filter(is_quotable, whole_excerpts(topic.found))), []))]

    def _share_out(self, drafts: list[_Draft], given: Outline | None) -> None:
        """A point goes to the section that ranks it highest, and each section gets its length."""
        said: list[set[str]] = []
        lists: dict[tuple[str, int], _Draft] = {}
        in_turn = sorted(drafts, key=lambda draft: draft.section.doubtful)
        for spare in (False, True):
            for rank in zip_longest(*(draft.choice[spare] for draft in in_turn)):
                for draft, excerpt in zip(in_turn, rank, strict=True):
                    # Better a point made twice than a part of the question that loses its answer.
                    owed = not (draft.kept or draft.section.doubtful or spare or given or self._is_survey)
                    if not excerpt:
                        continue
                    # A list stays in the section that has its lead-in.
                    lead_in = excerpt.needs[0].place if excerpt.form == "item" and excerpt.needs else None
                    is_elsewhere = lead_in and not spare and lists.setdefault(lead_in, draft) is not draft
                    if draft.supplied or owed or not (is_elsewhere or repeats(excerpt.in_context, said)):
                        said.append(set(terms(excerpt.in_context)))
                        (draft.spare if spare else draft.kept).append(excerpt)
        total = self._words or (_SHORT_ANSWER_WORDS if self._short else _REPORT_WORDS)
        share = total // max(1, sum(draft.parts for draft in drafts if draft.kept))
        for draft in drafts:
            ranked = [*draft.kept, *draft.spare]
            if given and "words" in draft.section.model_fields_set and draft.section.words != 200:
                draft.kept = within_budget(ranked, draft.section.words)
            elif self._words:
                draft.kept = within_budget(ranked, share * draft.parts)
            else:
                draft.kept = within_budget(
                    draft.kept,
                    draft.limit if draft.supplied else min(draft.limit, max(share * draft.parts, 90)),
                )
            places = {excerpt.place for excerpt in draft.kept}
            draft.section.words = sum(word_count(excerpt.text) for excerpt in draft.kept)
            draft.spare = [excerpt for excerpt in ranked if excerpt.place not in places]
            draft.kept = [excerpt for excerpt in ranked if excerpt.place in places]
            draft.section.evidence = [excerpt.entry for excerpt in (*draft.kept, *draft.spare)]


def _merged(drafts: list[_Draft]) -> list[_Draft]:
    """Parts that one sentence answers share a section, or the second would get the scraps."""
    merged: list[_Draft] = []
    for draft in drafts:
        last = next((each for each in merged if not each.supplied and _lead_alike(each, draft)), None)
        if not last or draft.supplied:
            merged.append(draft)
            continue
        last.section.title = topic_of(last.choice.needed[0].evidence)
        last.choice = Choice(*map(_alternating, last.choice, draft.choice))
        last.parts += 1
    return merged


def _lead_alike(first: _Draft, second: _Draft) -> bool:
    """A doubtful part never joins a sure one, whose heading would hide the doubt."""
    leads = [[excerpt.place for excerpt in draft.choice.needed[:1]] for draft in (first, second)]
    return leads[0] == leads[1] != [] and first.section.doubtful == second.section.doubtful


def _alternating(first: list[Excerpt], second: list[Excerpt]) -> list[Excerpt]:
    return [excerpt for pair in zip_longest(first, second) for excerpt in pair if excerpt]
