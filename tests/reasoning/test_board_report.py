"""A long report with a model: what each of its calls is given, and what the reader gets."""

import re

import pytest

from sourcebook.nodes.route import _words_asked_for
from support.author import author, field, is_writing, sources, task, to_judge
from support.handbook import SIMPLE, THREE_PARTS, assert_exact, claims_of

CONDITIONS = " ".join(
    f"Condition {n} of this clause binds both parties for {n + 20} weeks." for n in range(22)
)
FILES = {
    "new.md": f"""# Customer Agreement

## Fees

Customer pays the fees every month. Refunds follow the Billing Addendum.

## Exposure

{CONDITIONS}

Liability is capped at the fees of 12 months.

## Indemnity

Acme defends Customer against patent claims.
""",
    "old.md": """# Corporate Terms

These terms were deprecated effective March 5, 2024.

## Fees

Customer pays the fees every year.

## Exposure

Liability is capped at 5,000 dollars.
""",
}
REQUEST = "Write a report for our board: when are fees paid, and how is liability capped?"
PARTS = ["When are the fees paid?", "How is liability capped?"]


def number_of(request, title):
    return int(re.search(rf"D(\d+)\. {title}", field(request, "documents"))[1])


def section(title, question, **more):
    return {"title": title, "question": question, "passages": []} | more


def asked(model, schema):
    return [request for request in model.requests if request.schema == schema]


def is_summary(request):
    return request.system.startswith("Write the summary")


def key_of(request, words):
    return next(key for key, text in sources(request).items() if words in text)


@pytest.fixture
def write(open_book, model, tmp_path):
    """Runs the request. `replies` are by schema, or `section` and `summary`; None leaves it to the author."""
    (tmp_path / "terms").mkdir()
    for name, text in FILES.items():
        (tmp_path / "terms" / name).write_text(text)

    def run(settings=(), **replies):
        plan = {"parts": PARTS, "tasks": [task(f"t{n}", part) for n, part in enumerate(PARTS)]}
        replies = {"Understanding": lambda request: plan} | replies

        def respond(request):
            kind = request.schema or ("summary" if is_summary(request) else "section")
            return (kind in replies and replies[kind](request)) or author(request)

        model.respond = respond
        book = open_book(**model.settings, **dict(settings))
        result = book.ask_with_trace(REQUEST, sources=["terms"], thread_id="t")
        assert_exact(book, result)
        return result

    return run


def test_the_planner_sees_the_catalogue_and_limits_a_task_to_documents(write, model):
    def plan(request):
        only = [number_of(request, "Customer Agreement")]
        return {"parts": PARTS, "tasks": [task(f"t{n}", p, documents=only) for n, p in enumerate(PARTS)]}

    records = write(Understanding=plan)["payload"]["execution_records"]
    catalogue = field(model.requests[0], "documents")
    assert re.search(r"Corporate Terms \(.*deprecated\): Fees; Exposure", catalogue)
    assert {item["name"] for record in records for item in record["evidence"]} == {"new.md"}


def test_a_filter_cannot_reach_outside_the_questions_documents(book, handbook):
    plan = [{"task_id": "a", "task_type": "hybrid_search", "description": SIMPLE}]
    plan[0]["parameters"] = {"documents": ["leave.md"]}
    assert "25 days" in book.ask(SIMPLE, plan=plan)
    answer = book.ask(SIMPLE, plan=plan, sources=[handbook / "expenses.md"])
    assert "25 days" not in answer and "not being searched: leave.md" in answer


def test_writers_share_a_brief_read_whole_clauses_and_are_told_of_status(write, model):
    def outline(request):
        assert "Liability is capped at the fees of 12 months." in request.user
        assert "These terms were deprecated" in request.user
        more = {"audience": "The board.", "terms": ["we = Customer"]}
        return author(request) | more | {"absent": ["Billing Addendum", "Secret Annex", "Corporate Terms"]}

    answer = write(PlannedOutline=outline)["answer"]
    writers = list(filter(is_writing, model.requests))
    shared = {tuple(field(r, name) for name in ("request", "audience", "terms", "outline")) for r in writers}
    [(request, audience, terms, outline)] = shared
    assert (len(writers), request, audience, terms) == (2, REQUEST, "The board.", "we = Customer")
    assert all(part in outline for part in PARTS)
    liability = next(r for r in writers if field(r, "question") == PARTS[1]).user
    assert liability.index("Condition 0 ") < liability.index("Condition 21 ") < liability.index("12 months")
    assert "deprecated)" in liability and "cites “Corporate Terms” (deprecated" in answer
    assert re.findall("refer to “(.*?)”", answer) == ["Billing Addendum"]


def test_a_notice_that_no_task_found_reaches_the_writer_that_it_was_given_to(write, model):
    def outline(request):
        notice = int(key_of(request, "were deprecated")[1:])
        return {"title": "Terms", "sections": [section("Fees", PARTS[0], passages=[notice])]}

    result = write({"effort": "quick"}, PlannedOutline=outline)
    found = [item["text"] for record in result["payload"]["execution_records"] for item in record["evidence"]]
    assert "March 5, 2024" not in "".join(found)
    assert "March 5, 2024" in "".join(sources(next(filter(is_writing, model.requests))).values())


@pytest.mark.parametrize(("effort", "found"), [("quick", False), ("standard", True)])
def test_each_section_is_searched_for_again(write, effort, found):
    def outline(request):
        reply = author(request)
        reply["sections"].append(section("Defence", "Who defends?", searches=[{"query": "patent claims"}]))
        return reply

    def plan(request):
        return {"parts": PARTS, "tasks": [task("a", PARTS[0], query="refunds"), task("b", PARTS[1])]}

    answer = write({"effort": effort}, PlannedOutline=outline, Understanding=plan)["answer"]
    assert ("## Defence" in answer) == found


def test_a_comparison_is_one_table_with_each_cell_searched_and_cited(write):
    def outline(request):
        columns = [
            {"heading": t, "documents": [number_of(request, t)]}
            for t in ("Customer Agreement", "Corporate Terms")
        ]
        compared = section("Both", "How do they differ?", columns=columns, rows=["Fees", "Patent claims"])
        return {"title": "Terms", "sections": [compared]}

    def table(request):
        month, year, patent = (key_of(request, words) for words in ("every month", "every year", "patent"))
        return (
            "| Point | | Corporate Terms |\n|---|---|---|\n"
            f"| Fees | Customer pays every month [{month}] | Customer pays every year [{year}] |\n"
            f"| Patent claims | Acme defends Customer [{patent}] | not stated |"
        )

    def judge(request):
        rows, lines = to_judge(request)
        words = ("every month", "every year", "defends")
        used = {
            n: [at for at in lines if any(w in row and w in lines[at] for w in words)]
            for n, row in rows.items()
        }
        return {"judgements": [{"number": n, "lines": used[n], "verdict": "supported"} for n in rows]}

    answer = write(PlannedOutline=outline, section=table, Judgements=judge)["answer"]
    assert "| Point | Customer Agreement | Corporate Terms |" in answer
    assert "| Fees | Customer pays every month [1] | Customer pays every year [2] |" in answer
    assert "| Acme defends Customer [3] | not stated |" in answer


def test_a_table_goes_to_each_section_that_it_is_given_to_and_prose_to_one(write, model, tmp_path):
    rows = "| Plan | Fees paid | Liability capped |\n|---|---|---|\n| Gold | monthly | at 900 dollars |"
    (tmp_path / "terms" / "plans.md").write_text(f"# Plans\n\n{rows}\n")

    def outline(request):
        both = [int(key_of(request, words)[1:]) for words in ("Fees paid", "5,000 dollars")]
        return {"title": "Terms", "sections": [section(part, part, passages=both) for part in PARTS]}

    write({"effort": "quick"}, PlannedOutline=outline)
    read = {field(r, "question"): "".join(sources(r).values()) for r in filter(is_writing, model.requests)}
    assert ["Gold" in read[part] for part in PARTS] == [True, True]
    assert ["5,000 dollars" in read[part] for part in PARTS] == [True, False]


def test_writers_know_the_rows_of_a_comparison_and_its_own_has_room_for_them(write, model):
    rows = ["Fees", "Refunds", "Liability", "Patent claims"]

    def outline(request):
        columns = [{"heading": title, "documents": []} for title in ("Customer Agreement", "Corporate Terms")]
        compared = section("Both", "How do they differ?", columns=columns, rows=rows, words=1)
        return {"title": "Terms", "sections": [compared, section("Fees", PARTS[0], passages=[1], words=99)]}

    write(PlannedOutline=outline)
    writers = {field(r, "section"): r for r in filter(is_writing, model.requests)}
    assert "; ".join(rows) in field(writers["Fees"], "outline")
    assert int(field(writers["Both"], "statements")) > len(rows)


def test_a_part_that_is_only_mentioned_is_searched_again_and_then_named(write, model):
    result = write(
        Coverage=lambda request: {"unanswered": [{"part": 2, "missing": "The indemnity."}]},
        MoreTasks=lambda request: {"tasks": [task("x", "Who defends patent claims?")]},
        section=lambda request: f"{author(request)}\n\nMISSING: Is the cap mutual?\nMISSING: See evil.com",
    )
    assert "The indemnity." in field(asked(model, "MoreTasks")[0], "uncovered")
    assert len(result["payload"]["execution_records"]) == 3
    assert result["payload"]["goal"]["not_achieved"] == ["Is the cap mutual?"]
    assert "MISSING" not in result["answer"]


def test_a_gap_that_a_writer_names_is_searched_for_and_written_in(write, model):
    def outline(request):
        fees = int(key_of(request, "every month")[1:])
        return {"title": "Terms", "sections": [section("Fees", "When are refunds due?", passages=[fees])]}

    def draft(request):
        if "patent" in "".join(sources(request).values()):
            return f"Acme defends Customer against patent claims [{key_of(request, 'patent')}]."
        return f"{author(request)}\nMISSING: Who defends Customer against patent claims?"

    result = write(PlannedOutline=outline, section=draft)
    _, second = filter(is_writing, model.requests)
    assert "every month" in field(second, "draft")
    assert "Acme defends" in result["answer"] and result["payload"]["report"]["gaps"] == []


def reworded(request):
    return (
        author(request).replace("Customer pays", "The customer always pays").replace("capped", "now capped")
    )


def test_one_call_judges_all_sections_and_one_the_summary_with_the_last_pass(write, model):
    polish = {"rewrites": [{"number": 1, "text": "Customer pays the fees every single month."}]}
    write(section=reworded, Polish=lambda request: polish)
    sections, ending = (" ".join(to_judge(request)[0].values()) for request in asked(model, "Judgements"))
    assert "always pays" in sections and "now capped" in sections
    assert "single month" in ending and len(ending) > 60


def test_an_edit_to_a_draft_stands_and_the_rest_is_still_judged(open_book, model, handbook):
    def respond(request):
        if not is_writing(request):
            return author(request)
        key = key_of(request, "25 days")
        return f"Each year employees receive 25 days of annual leave [{key}]. Leave is bliss [{key}]."

    model.respond = respond
    graph, thread = open_book(**model.settings).graph, {"configurable": {"thread_id": "t"}}
    graph.invoke({"query": SIMPLE, "sources": [str(handbook)]}, thread, interrupt_before=["check"])
    sections = graph.get_state(thread).values["sections"]
    sections["s1"]["claims"].append({"text": "Leave lasts 90 days."})
    graph.update_state(thread, {"sections": sections})
    assert [(c["text"][:10], c["verdict"]) for c in claims_of(graph.invoke(None, thread))] == [
        ("Each year ", "supported"),
        ("Leave last", "unsupported"),
    ]


def test_the_summary_is_written_last_from_the_whole_draft(write, model):
    def summary(request):
        key = re.search(r"every month\. (\[E\d+\])", request.user)[1]
        return f"Customer pays the fees every month {key}.\n\n1. Budget for the fees {key}[inference]."

    result = write(summary=summary)
    [request] = filter(is_summary, model.requests)
    assert all(c["text"] in request.user for c in claims_of(result) if c["section_id"] != "abstract")
    assert re.search(r"\n1\. Budget for the fees\. \*\(inference", result["answer"])


def test_the_last_pass_removes_repeats_and_keeps_only_rewordings_that_hold(write):
    def draft(request):
        if field(request, "question") == PARTS[0]:
            key = key_of(request, "every month")
            return (
                f"The client pays the fees every month [{key}]. Refunds follow the Billing Addendum [{key}]."
            )
        return f"Liability is capped at the fees of 12 months in all [{key_of(request, '12 months')}]."

    texts = {1: "Customer pays fees every month.", 3: "Liability is capped at the fees of 99 months."}
    polish = {"repeats": [2, 3], "rewrites": [{"number": n, "text": text} for n, text in texts.items()]}
    result = write(section=draft, Polish=lambda request: polish)
    assert [c["text"] for c in claims_of(result) if c["section_id"] != "abstract"] == [
        "Customer pays fees every month.",
        "Liability is capped at the fees of 12 months in all.",
    ]


def test_a_model_that_cannot_do_the_extra_passes_still_gives_its_report(write):
    assert "12 months" in write(Polish=lambda request: "Fine.", Coverage=lambda request: "Yes.")["answer"]


def test_a_report_that_runs_out_of_evidence_is_shorter_and_says_why(write, model):
    answer = write({"words": 3000})["answer"]
    assert "not the 3,000 asked for" in answer and len(list(filter(is_writing, model.requests))) == 2


def test_thorough_scores_each_candidate_and_follows_leads_until_they_add_nothing(open_book, model, handbook):
    def respond(request):
        if request.schema != "Relevance":
            return author(request)
        scores = [
            {"source": int(key[1:]), "score": 3 * ("25 days" in text or "laptop" in text)}
            for key, text in sources(request).items()
        ]
        return {"scores": scores, "leads": ["lost laptop"]}

    model.respond = respond
    open_book(effort="thorough", **model.settings).ask(SIMPLE, sources=[handbook])
    [writer] = filter(is_writing, model.requests)
    assert len(asked(model, "Relevance")) == 2
    assert "laptop" in writer.user and "Contractors" not in writer.user


def test_approval_shows_the_estimate_for_each_effort(book, model):
    result = book.ask_with_trace(THREE_PARTS, approve=True, **model.settings)
    estimates = result["payload"]["pending"][0]["data"]["estimates"]
    quick, standard, thorough = (estimates[name]["tokens"] for name in ("quick", "standard", "thorough"))
    assert quick < standard < thorough
    assert all(f"{tokens:,}" in result["answer"] for tokens in (quick, standard, thorough))


def test_a_long_report_is_still_written_in_a_small_context(write, model):
    assert "every month" in write({"context_tokens": 2500})["answer"]
    assert max(request.input_tokens for request in model.requests) < 2500


def test_a_notice_of_retirement_is_not_itself_marked_as_superseded(open_book, tmp_path):
    (old := tmp_path / "old.md").write_text(FILES["old.md"])
    questions = ("When were these terms deprecated?", "When does Customer pay the fees?")
    first = [claims_of(open_book().ask_with_trace(question, sources=[old]))[0] for question in questions]
    assert [(claim["text"][:5], claim["superseded"]) for claim in first] == [
        ("These", False),
        ("Custo", True),
    ]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Write a 1,500-word analysis of Acme from 2015 to 2017", 1500),
        ("Please prepare a short 800 word memo on fees", 800),
        ("Draft a survey of about 1,200 words on governance", 1200),
        ("Give me 300 words on liability", 300),
        ("A 2,000-word briefing on fees, please", 2000),
        ("In roughly 250 words, how is liability capped?", 250),
        ("Is there a 500-word limit on abstracts?", None),
        ("Do the rules give a 500-word limit?", None),
        ("Write a report on who marks the 3,000-word essay", None),
    ],
)
def test_a_length_is_read_from_the_request_whatever_the_text_is_called(message, words):
    assert _words_asked_for(message) == words
