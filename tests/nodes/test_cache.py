from support.handbook import SIMPLE, THREE_PARTS, edit, fact, task


def is_cached(book, question=SIMPLE, **options):
    return book.ask_with_trace(question, **options)["payload"]["cached"]


def test_the_same_question_is_paid_for_once(book, open_book, model):
    first = book.ask_with_trace(THREE_PARTS, **model.settings)
    calls = len(model.requests)
    second = open_book().ask_with_trace(THREE_PARTS, **model.settings)
    assert (second["payload"]["cached"], second["answer"], len(model.requests)) == (
        True,
        first["answer"],
        calls,
    )
    assert second["payload"]["metrics"]["cost_usd"] == 0
    assert second["payload"]["report"] == first["payload"]["report"]


def test_any_change_misses_it(book, handbook):
    assert [is_cached(book), is_cached(book)] == [False, True]
    assert not is_cached(book, cache=False)
    assert not is_cached(book, words=50)
    assert not is_cached(book, sources=[handbook / "leave.md"])
    assert not is_cached(book, assumptions=["This year"])
    book.ask("How long must passwords be?", thread_id="t")
    assert not is_cached(book, thread_id="t")
    edit(handbook / "security.md", "14", "16")
    book.add(handbook)
    assert [is_cached(book), is_cached(book)] == [False, True]
    book.remember("The audience is the board")
    assert not is_cached(book)


def test_what_came_from_outside_the_library_is_never_cached(book):
    async def work(task, context):
        return fact("a")

    book.register_executor("work", work)
    assert [is_cached(book, plan=[task("a")]) for _ in range(2)] == [False, False]
