"""Sharing out the evidence among sections, so that no point is made twice."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from ...checking.conflicts import superseded
from ...evidence import Evidence
from ...language.terms import terms
from ...library import Library, Scope
from ...plans import ExecutionRecord, Plan
from ...report.labels import label
from ...report.structure import Outline, SectionPlan
from ...retrieval.excerpts import Excerpt, is_quotable, stands_alone, word_count
from ..protocol import Brief
from ..questions import split, subject
from .choosing import Choice, choose, choose_all, choose_chain, choose_read, current_only
from .judging import is_doubtful, is_foreign, is_on_subject, strength
from .kinds import broad_subject, is_about_library, is_broad, is_multi_hop
from .phrases import phrase
from .reading import Reading, read_closely
from .relevance import Match, Relevance, with_headings
from .summarising import leading_lines
from .titles import joint_heading, title_of, topic_of
from .topics import Topic, topics_of
from .writing import repeats, within_budget

_SHORT_ANSWER_WORDS = 170
_REPORT_WORDS = 950
_SECTION_WORDS = 420
_CHAPTER_WORDS = 110
_SUPPLIED_WORDS = 400
_THEMES = 8
_OWN = 10  # passages
_UNLIKELY, _HOPELESS = -2.0, -11.5  # strength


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
        outdated = superseded(pool)
        judged = []
        for topic in topics:
            relevance = Relevance(topic.part, self._library, self._scope, self._brief.query)
            searched = not (topic.supplied or topic.summarises or is_about_library(topic.part.query))
            matches = relevance.passages([*topic.found, *pool]) if searched else []
            matches = current_only(matches, outdated, self._brief.query)
            judged.append((topic, relevance, matches, strength(relevance, matches)))
        # A bare question stands or falls alone. In a longer one, each part vouches for the others.
        on_subject = (len(topics) > 1 or any(topic.part.context for topic in topics)) and any(
            is_on_subject(*each[1:]) for each in judged
        )

        # A survey's headings ask nothing that one passage would answer.
        closely = [
            (relevance, [] if self._is_survey else _candidates(topic, matches, outdated))
            for topic, relevance, matches, _ in judged
        ]
        readings = read_closely(closely, self._library)

        drafts, gaps = [], []
        surveyed = broad_subject(self._brief.query) if self._is_survey else ""
        for (topic, relevance, matches, sure), reading in zip(judged, readings, strict=True):
            if topic.supplied:
                drafts.append(self._supplied(topic, relevance))
            elif topic.summarises:
                drafts.append(_Draft(topic.section, Choice(leading_lines(topic.found), []), _CHAPTER_WORDS))
            elif is_about_library(topic.part.query) and topic.found:
                drafts += self._themes(topic, one_section=given)
            elif (sure >= 0 or (on_subject and _worth_showing(relevance, matches, sure))) and (
                choice := self._choose(topic, relevance, matches, reading)
            ).needed:
                doubtful = reading.is_doubtful if reading else is_doubtful(relevance, choice.needed, sure)
                unlikely = reading.is_unlikely if reading else sure < _UNLIKELY
                # Mild doubt is shown in the heading alone, which a short answer does not have.
                if doubtful and (self._short or given or unlikely):
                    gaps.append(phrase("closest_only", self._brief.language, part=topic.part.asked))
                topic.section.doubtful = doubtful
                drafts.append(_Draft(topic.section, choice))
            elif not (surveyed and topic.part.context == surveyed):  # nobody asked for a survey's headings
                gaps.append(
                    topic.part.asked if topic.part.context else topic.section.question or topic.section.title
                )
        return drafts, list(dict.fromkeys(gaps))

    def _choose(
        self, topic: Topic, relevance: Relevance, matches: list[Match], reading: Reading | None
    ) -> Choice:
        direct = max(match.answers for match in matches) > 6.5
        direct |= relevance.coverage(with_headings(matches[0].evidence)) > 0.75
        if self._short and is_multi_hop(topic.part.query) and not direct and topic.found:
            return choose_chain(relevance, topic.found, matches)
        if reading:
            # In a story's lay words even the answer can seem silent, so there it is only marked.
            silent = reading.is_silent and not relevance.is_told
            return Choice([], []) if silent else choose_read(relevance, reading, matches)
        # A part that was planned from a heading of the library is answered from under it.
        under = [match for match in matches if topic_of(match.evidence) == topic.part.asked]
        return choose(relevance, under if under and topic.part.context else matches, self._short)

    def _supplied(self, topic: Topic, relevance: Relevance) -> _Draft:
        excerpts = choose_all(topic.supplied)
        if sum(word_count(excerpt.text) for excerpt in excerpts) > (self._words or _SUPPLIED_WORDS):
            excerpts.sort(key=lambda excerpt: -relevance.coverage(excerpt.in_context))
        return _Draft(topic.section, Choice(excerpts, []), _SUPPLIED_WORDS, supplied=True)

    def _themes(self, topic: Topic, one_section: bool) -> list[_Draft]:
        """A section for each community that the survey of the library reported on."""
        outdated = superseded(topic.found)
        found = {each.key: each for each in topic.found if each.document not in outdated}
        drafts = []
        for community in [] if one_section else self._library.communities(self._scope, _THEMES):
            own = [found[each.key] for each in community.summary if each.key in found]
            section = SectionPlan(section_id="", title=community.title, question=community.title)
            drafts.append(_Draft(section, Choice(list(filter(stands_alone, choose_all(own))), [])))
        if any(draft.choice.needed for draft in drafts):
            return drafts
        return [_Draft(topic.section, Choice(list(filter(is_quotable, choose_all(topic.found))), []))]

    def _share_out(self, drafts: list[_Draft], given: Outline | None) -> None:
        """A point goes to the section that ranks it highest, and each section gets its length."""
        said: list[set[str]] = []
        in_turn = sorted(drafts, key=lambda draft: draft.section.doubtful)
        for spare in (False, True):
            for rank in zip_longest(*(draft.choice[spare] for draft in in_turn)):
                for draft, excerpt in zip(in_turn, rank, strict=True):
                    # Better a point made twice than a part of the question that loses its answer.
                    owed = not (draft.kept or draft.section.doubtful or spare or given or self._is_survey)
                    if excerpt and (draft.supplied or owed or not repeats(excerpt.text, said)):
                        said.append(set(terms(excerpt.text)))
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


def _candidates(topic: Topic, matches: Sequence[Match], outdated: Collection[str]) -> list[Evidence]:
    """The best of all that was found, and the rest of the part's own."""
    own = [found for found in topic.found[:_OWN] if matches and found.document not in outdated]
    return list({found.key: found for found in [*(match.evidence for match in matches), *own]}.values())


def _worth_showing(relevance: Relevance, matches: list[Match], sure: float) -> bool:
    return sure > _HOPELESS and not is_foreign(relevance, matches)


def _merged(drafts: list[_Draft]) -> list[_Draft]:
    """Parts that one sentence answers share a section, or the second would get the scraps."""
    merged: list[_Draft] = []
    for draft in drafts:
        last = next((each for each in merged if not each.supplied and _lead_alike(each, draft)), None)
        if not last or draft.supplied:
            merged.append(draft)
            continue
        last.section.title = joint_heading(last.section.title, draft.section.title)
        last.choice = Choice(*map(_alternating, last.choice, draft.choice))
        last.parts += 1
    return merged


def _lead_alike(first: _Draft, second: _Draft) -> bool:
    """A doubtful part never joins a sure one, whose heading would hide the doubt."""
    leads = [[excerpt.place for excerpt in draft.choice.needed[:1]] for draft in (first, second)]
    return leads[0] == leads[1] != [] and first.section.doubtful == second.section.doubtful


def _alternating(first: list[Excerpt], second: list[Excerpt]) -> list[Excerpt]:
    return [excerpt for pair in zip_longest(first, second) for excerpt in pair if excerpt]
