"""Plans, from the parts of a question or from the library's own headings and communities."""

import re
from collections.abc import Sequence

from ...evidence import Evidence
from ...language.questions import Part, as_part, is_comparison, split, subject, subject_terms
from ...language.terms import terms
from ...library import Library, Scope
from ...plans import AcceptanceCriteria, Plan, Task
from ...retrieval import Query, Retriever
from ..protocol import Brief
from .intent import broad_subject, depth_asked_for, is_about_library, is_broad, is_multi_hop, sought_in_each
from .phrases import phrase
from .summarising import chapters, document_named
from .titles import topic_of

_GENERAL = ("hybrid_search", "deep_research", "naive_search", "local_search", "chain_exploration")
_WEB = "web_search"
_SURVEYED = 16  # passages


class Planner:
    def __init__(self, library: Library, scope: Scope, most_tasks: int) -> None:
        self._library = library
        self._scope = scope
        self._most_tasks = most_tasks
        self._retriever = Retriever(library, scope)

    def plan(self, brief: Brief, simply: bool = False) -> Plan:
        """`simply` leaves out dependencies, for a second attempt."""
        library_types = [name for name in _GENERAL if name in brief.task_types]
        with_web = _WEB in brief.task_types
        room = max(1, self._most_tasks - with_web) if library_types else self._most_tasks
        asked = self._parts(brief, room)
        # A section that nobody searched for would be listed as one that the sources do not answer.
        planned = {wording for part in asked for wording in (part.asked, part.query)}
        asked += [as_part(section) for section in dict.fromkeys(brief.sections) if section not in planned]
        tasks: list[Task] = []
        # Parts beyond the limit share the last task, whose executor searches for each.
        shares = [[part] for part in asked[: room - 1]] + [asked[room - 1 :]]
        for share in filter(None, shares):
            part = share[0]
            task = self._task(f"t{len(tasks) + 1}", part, brief)
            if len(share) > 1:
                task.task_type = _first_of([*_GENERAL, _WEB], brief)
                task.description = " ".join(each.asked for each in share)
                task.parameters["also"] = [each.query for each in share[1:]]
            if part.refers_back and tasks and not simply and tasks[-1].task_type != "each_document":
                task.depends_on = [tasks[-1].task_id]
                tasks[-1].priority = 1
            task.priority = 1 if not tasks else 2 if len(tasks) < 3 else 3
            tasks.append(task)
        if with_web and library_types and (spare := self._most_tasks - len(tasks)):
            for part in asked if len(asked) <= spare else [Part(brief.query)]:
                tasks.append(_web_task(f"t{len(tasks) + 1}", part))
        criteria = AcceptanceCriteria(
            completion_conditions=[part.query for part in asked if not sought_in_each(part.asked)],
            quality_requirements=[phrase("cited", brief.language)],
        )
        return Plan(
            tasks=tasks,
            problem_statement=brief.query,
            assumptions=brief.assumptions,
            acceptance_criteria=criteria,
            skill=brief.skill,
        )

    def tasks_for(self, brief: Brief, uncovered: Sequence[str], plan: Plan) -> list[Task]:
        """A search for each part that has had none, and links followed for one that names something."""
        added: list[Task] = []
        taken = {task.task_id for task in plan.tasks}
        ids = (f"t{number}" for number in range(len(taken) + 1, 1000) if f"t{number}" not in taken)
        for query in uncovered:
            tried = {task.task_type for task in plan.tasks if query in (p.query for p in parts_of(task))}
            task = self._task("new", as_part(query), brief)
            if tried:
                worth_trying = (
                    [_WEB, "chain_exploration"] if task.entities and is_multi_hop(query) else [_WEB]
                )
                untried = [name for name in worth_trying if name in brief.task_types and name not in tried]
                if not untried:
                    continue
                task.task_type = untried[0]
            added.append(task.model_copy(update={"task_id": next(ids)}))
        return added

    def topics(self, about: str, limit: int) -> list[Part]:
        """What the library has to say about a subject, by the headings of its best passages."""
        found = self._retriever.retrieve(about, _SURVEYED)
        topics: dict[frozenset[str], Part] = {}
        for passage in found.passages:
            heading = topic_of(passage)
            words = frozenset(terms(heading)) - set(terms(about))
            if words and _dwells_on(about, passage):
                topics.setdefault(words, Part(heading, about))
        return list(topics.values())[:limit]

    def _parts(self, brief: Brief, room: int) -> list[Part]:
        if sought_in_each(brief.query):
            return [Part(brief.query)]
        if questions := _skill_questions(brief.instructions):
            return [Part(question, subject(brief.query)) for question in questions]
        asked = split(brief.query)
        if len(asked) > 1 or not is_broad(brief.query):
            return asked
        if about := broad_subject(brief.query):
            if name := document_named(about, self._library, self._scope):
                return [Part(about), *(Part(each, about) for each in chapters(name, self._library, room - 1))]
            return [Part(about), *self.topics(about, room - 1)]
        return asked

    def _reading(self, part: Part, brief: Brief) -> dict[str, str]:
        """The document, and the chapter of it, that a part asks to have summarised."""
        if not (is_broad(brief.query) or is_comparison(brief.query)):
            return {}
        if name := document_named(part.context or part.asked, self._library, self._scope):
            if not part.context:
                return {"document": name}
            if part.asked in chapters(name, self._library, self._most_tasks):
                return {"document": name, "chapter": part.asked}
        return {}

    def _task(self, task_id: str, part: Part, brief: Brief) -> Task:
        entities = self._library.entities_in(part.query, self._scope)
        query = part.query
        more = {"context": part.context, "question": brief.query if query != brief.query else ""}
        reading = self._reading(part, brief)
        if reading:
            wanted = "hybrid_search"
        elif (sought := sought_in_each(part.asked)) and "each_document" in brief.task_types:
            wanted, query = "each_document", sought
        elif is_about_library(part.asked):
            wanted = "global_search"
        elif depth := depth_asked_for(brief.query):
            wanted = depth
        elif _has_no_known_word(self._retriever.parse(part)):
            wanted = "naive_search"  # no document has any of its words
        elif is_multi_hop(part.asked) and entities:
            wanted = "chain_exploration"
        elif (
            len(entities) == 1
            and not part.context
            and set(subject_terms(part.query)) <= set(terms(entities[0]))
        ):
            wanted = "local_search"
        else:
            wanted = "hybrid_search"
        return Task(
            task_id=task_id,
            task_type=_first_of([wanted, *_GENERAL, _WEB], brief),
            description=part.asked,
            parameters={"query": query} | {key: value for key, value in more.items() if value} | reading,
            entities=entities,
        )


def parts_of(task: Task) -> list[Part]:
    """All that a task searches for. A query that a person or a model wrote has no stored structure."""
    planned, also = (
        Part(task.description, str(task.parameters.get("context", ""))),
        task.parameters.get("also"),
    )
    if task.parameters.get("mode") == "auto" and len(asked := split(task.query)) > 1:
        return asked  # a quick question had no planner to take it apart
    first = planned if planned.context and planned.query == task.query else as_part(task.query)
    return [first, *(as_part(str(each)) for each in (also if isinstance(also, list) else ()))]


def _has_no_known_word(query: Query) -> bool:
    return query.language == "en" and not any(term.known for term in (*query.terms, *query.context_terms))


def _dwells_on(about: str, passage: Evidence) -> bool:
    """Whether a section is about the subject, and does not just mention it."""
    wanted, text = subject_terms(about), terms(passage.text)
    # "Fuel, Power and Waste" is not about fuel throughout.
    title = "" if re.search(r",| and |[、与和]", passage.title) else passage.title
    named = {*terms(f"{title} {topic_of(passage)}"), *(term for term in wanted if text.count(term) > 1)}
    return topic_of(passage) != passage.title and 2 * len(named.intersection(wanted)) > len(wanted)


def _first_of(task_types: Sequence[str], brief: Brief) -> str:
    """The first that can run. With none, the one wanted, which review then names as missing."""
    return next((name for name in task_types if name in brief.task_types), task_types[0])


def _web_task(task_id: str, part: Part) -> Task:
    return Task(task_id=task_id, task_type=_WEB, description=part.asked, parameters={"query": part.query})


def _skill_questions(instructions: str) -> list[str]:
    listed = re.search(r"^## +Sections:? *\n(.*?)(?=^#|\Z)", instructions, re.M | re.S | re.I)
    items = re.findall(r"^(?:[-*+]|\d+[.)]) +(.+(?:\n +\S.*)*)", listed[1], re.M) if listed else []
    return [
        re.split("[:：]", " ".join(item.replace("**", "").split()), maxsplit=1)[-1].strip() for item in items
    ]
