"""What a report must cover, each with the evidence that was gathered for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...evidence import Evidence
from ...language.questions import Part, as_part, split, subject
from ...language.terms import terms
from ...plans import ExecutionRecord, Plan
from ...report.structure import Outline, SectionPlan
from ..protocol import Brief
from .planning import parts_of

_SEARCHES = frozenset(
    [
        "naive_search",
        "hybrid_search",
        "local_search",
        "global_search",
        "chain_exploration",
        "deep_research",
        "deeper_research",
        "web_search",
    ]
)


@dataclass
class Topic:
    part: Part
    section: SectionPlan
    found: list[Evidence] = field(default_factory=list)  # by searches, which may be wide of the mark
    supplied: list[Evidence] = field(default_factory=list)  # by tools and the user's executors, and trusted
    summarises: bool = False  # `found` is the beginning of a document or chapter


def topics_of(
    brief: Brief, plan: Plan, records: Sequence[ExecutionRecord], given: Outline | None
) -> list[Topic]:
    """The given sections, or else the plan's conditions and any task that serves none of them."""
    asked = {part.asked: part for part in split(brief.query)}
    if given:
        # A skill's questions fit any subject, so they are asked of this one.
        about = subject(brief.query) if brief.skill else ""
        topics = [
            Topic(
                Part(question, about) if about else asked.get(question) or as_part(question),
                section.model_copy(),
            )
            for section in given.sections
            for question in [section.question or section.title or brief.query]
        ]
    else:
        conditions = plan.acceptance_criteria.completion_conditions or [t.description for t in plan.tasks]
        planned = {part.query: part for task in plan.tasks for part in parts_of(task)}
        planned |= {task.description: parts_of(task)[0] for task in reversed(plan.tasks)}
        topics = [_topic(each, planned.get(each) or as_part(each)) for each in conditions]
        if conditions == [brief.query] and plan.tasks and len(quick := parts_of(plan.tasks[0])) > 1:
            topics = [_topic(part.query, part) for part in quick]
    by_id = {record.task_id: record for record in records}
    for task in plan.tasks:
        record = by_id.get(task.task_id)
        if record is None or record.worker_type in ("each_document", "reflection"):
            continue
        wordings = {task.description, *(each for part in parts_of(task) for each in (part.query, part.asked))}
        served = [t for t in topics if wordings & {t.section.question, t.section.title, t.part.query}]
        is_search = task.task_type in _SEARCHES
        if not served and is_search and (given or task.query == brief.query):
            served = topics
        elif not served and given and topics:
            words = set(terms(task.description))
            served = [max(topics, key=lambda t: len(words & set(terms(f"{t.section.title} {t.part.query}"))))]
        elif not served:
            topics += (served := [_topic(task.description, parts_of(task)[0])])
        for topic in served:
            (topic.found if is_search else topic.supplied).extend(record.evidence)
            topic.summarises |= is_search and "document" in task.parameters and not given
    # A part whose tasks all failed is reported as missing, and is no gap in the sources.
    failed = {
        t.query
        for t in plan.tasks
        if t.task_id in by_id and by_id[t.task_id].status in ("failed", "cancelled")
    }
    return [topic for topic in topics if topic.found or topic.supplied or topic.part.query not in failed]


def _topic(wording: str, part: Part) -> Topic:
    title = part.asked if wording == part.query else wording
    return Topic(part, SectionPlan(section_id="", title=title, question=part.query))
