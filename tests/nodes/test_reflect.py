from collections import Counter

from support import author as model_says
from support.author import author
from support.handbook import SIMPLE, fact, statuses, task

PASSWORDS = "How long must passwords be?"


def scripted(model, **replies):
    model.respond = lambda request: replies.get(request.schema) or author(request)


def test_weak_evidence_is_retried_with_a_changed_query(book, model):
    scripted(model, Queries={"queries": ["sabbatical entitlement", "days of annual leave employees receive"]})
    result = book.ask_with_trace("What vacation allowance is there?", **model.settings)
    [record] = result["payload"]["execution_records"]
    assert record["reflection"]["queries"][1:] == [
        "sabbatical entitlement",
        "days of annual leave employees receive",
    ]
    assert "25 days" in result["answer"]
    assert record["metadata"]["tokens"] > 0
    assert sum(request.schema == "Queries" for request in model.requests) == 1


def test_retries_are_bounded_and_can_be_turned_off(book, model):
    scripted(model, Queries={"queries": list("uvwxyz")})
    queries = []

    async def work(task, context):
        queries.append(context.query)
        return []

    book.register_executor("work", work)
    book.ask("Anything?", plan=[task("a")], **model.settings)
    book.ask("Anything?", plan=[task("b")], reflection_allow_retry=False, **model.settings)
    assert queries == ["Find fact a", "u", "v", "w", "Find fact b"]


def test_in_quote_mode_too_an_empty_result_is_retried_before_dependants_start(book):
    seen = []

    async def work(task, context):
        seen.append((task.task_id, context.query, list(context.dependencies.values())))
        return fact(task.task_id) if len(seen) > 1 else []

    book.register_executor("work", work)
    book.ask(SIMPLE, plan=[task("a", description=SIMPLE), task("b", after=["a"])])
    assert [name for name, *_ in seen] == ["a", "a", "b"]
    assert seen[0][1] != seen[1][1] and seen[2][2][0][0].text == fact("a")[0].text


def test_an_uncovered_part_gets_a_new_task(book, model):
    scripted(
        model,
        Understanding={"parts": [SIMPLE, PASSWORDS], "tasks": [model_says.task("t1", SIMPLE)]},
        MoreTasks={"tasks": [model_says.task("x", PASSWORDS)]},
    )
    result = book.ask_with_trace(SIMPLE, report_type="long_document", **model.settings)
    assert statuses(result) == {"t1": "completed", "r1.1": "completed"}
    assert result["payload"]["goal"]["achieved"] == [SIMPLE, PASSWORDS]


def test_a_full_plan_retries_a_task_and_its_dependant_runs_again_only_on_new_input(book, model):
    calls = Counter()

    async def work(task, context):
        calls[context.query] += 1
        return fact("b")

    book.register_executor("work", work)
    for name, query in (("changed", PASSWORDS), ("same", "zeppelin mooring")):
        tasks = [model_says.task("t1", SIMPLE), model_says.task("t2", name, "work", depends_on=["t1"])]
        scripted(
            model,
            Understanding={"parts": [SIMPLE, PASSWORDS], "tasks": tasks},
            MoreTasks={"tasks": [model_says.task("x", query)]},
        )
        result = book.ask_with_trace(
            SIMPLE, report_type="long_document", planner_max_tasks=2, **model.settings
        )
        assert result["payload"]["execution_records"][0]["reflection"]["queries"] == [SIMPLE, query]
    assert calls == {"changed": 2, "same": 1}
