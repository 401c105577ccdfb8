"""Sharing out the evidence among sections, so that no point is made twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...evidence import Evidence
from ...language.terms import terms
from ...library import Library, Scope
from ...plans import ExecutionRecord, Plan
from ...report.structure import Outline, SectionPlan
from ..protocol import Brief
from ..questions import as_part
from .excerpts import Excerpt, excerpts_of
from .kinds import is_about_library
from .relevance import Relevance
from .writing import repeats

_SEARCHES = ("_search", "_research", "chain_exploration", "reflection")


@dataclass
class _Topic:
    section: SectionPlan
    own: list[Evidence] = field(default_factory=list)
    trusted: bool = False
    ranked: list[Excerpt] = field(default_factory=list)


def outline(
    brief: Brief,
    plan: Plan,
    records: Sequence[ExecutionRecord],
    given: Outline | None,
    library: Library,
    scope: Scope,
    words: int | None,
) -> tuple[Outline, list[str]]:
    tasks = {task.task_id: task for task in plan.tasks}
    records = [record for record in records if record.worker_type != "each_document"]
    pool = [found for record in records for found in record.evidence]
    questions = plan.acceptance_criteria.completion_conditions or [task.query for task in plan.tasks]
    sections = [SectionPlan(section_id="", title=as_part(each).asked, question=each) for each in questions]
    topics = [_Topic(section.model_copy()) for section in (given.sections if given else sections)]
    for record in records:
        task = tasks.get(record.task_id)
        mine = next((topic for topic in topics if task and topic.section.question == task.query), None)
        trusted = not record.worker_type.endswith(_SEARCHES)
        if mine is None and trusted and task:
            topics.append(mine := _Topic(SectionPlan(section_id="", title=task.description)))
        if mine:
            mine.own += record.evidence
            mine.trusted |= trusted and bool(record.evidence)
    gaps = []
    for topic in topics:
        question = topic.section.question or topic.section.title
        relevance = Relevance(as_part(question), library, scope)
        if topic.trusted or is_about_library(question):
            for found in topic.own:
                topic.ranked += excerpts_of(found) or [Excerpt(found, 0, len(found.text), 0)]
        elif relevance.confidence([*topic.own, *pool]) >= 0.5:
            scored = relevance.excerpts([*topic.own, *pool])
            topic.ranked = [excerpt for score, excerpt in scored if score >= scored[0][0] - 4][:12]
        if not topic.ranked:
            gaps.append(relevance.part.asked)
    said: list[set[str]] = []
    for rank in range(max((len(topic.ranked) for topic in topics), default=0)):
        for topic in topics:
            if rank < len(topic.ranked) and not repeats(topic.ranked[rank].text, said):
                said.append(set(terms(topic.ranked[rank].text)))
                topic.section.evidence = [*topic.section.evidence, topic.ranked[rank].entry]
    sections = [topic.section for topic in topics if topic.section.evidence]
    if brief.report_type == "short_answer" and sections and not given:
        entries = [entry for section in sections for entry in section.evidence]
        sections = [SectionPlan(section_id="", title="", question=brief.query, evidence=entries, words=90)]
    for number, section in enumerate(sections, 1):
        section.section_id = section.section_id or f"s{number}"
        section.words = words // len(sections) if words else section.words
    return Outline(title=given.title if given and given.title else brief.query, sections=sections), gaps
