"""Questions about tables, asked as a user asks them."""

import csv
import io
import random
import re
import sqlite3
import zipfile
from datetime import date

import pytest

from support.author import author
from support.handbook import EXAMPLES, assert_exact, claims_of

CUSTOMERS = ["Alder", "Birch", "Cedar"]
STATEMENT = """# Results

Consolidated results (in millions of dollars)

| | 2024 | 2023 | 2022 |
|---|---|---|---|
| Product sales | $1,200 | $1,000 | $900 |
| Service sales | 300 | 250 | 260 |
| Total sales | 1,500 | 1,250 | 1,160 |
| Purchases of equipment | (77) | (60) | (41) |
"""


def invoices(count, overdue):
    rows = [
        f"INV-{1000 + n},{CUSTOMERS[n % 3]},{100 + n},{'overdue' if n < overdue else 'paid'}"
        for n in range(count)
    ]
    return "\n".join(["Invoice,Customer,Amount,Status", *rows]) + "\n"


@pytest.fixture
def ask(open_book, tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()

    def ask(question, files, thread_id=None, **settings):
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
        ask.book = open_book(**settings)
        result = ask.book.ask_with_trace(question, sources=[folder], thread_id=thread_id)
        if any(claim["citations"] for claim in claims_of(result)):
            assert_exact(ask.book, result)
        return result

    ask.folder = folder
    return ask


def task_types(result):
    return [task["task_type"] for task in result["payload"]["planner"]["task_graph"]["nodes"]]


def test_a_look_up_leads_with_the_value_and_then_the_row(ask):
    lead, _, row = claims_of(ask("What were service sales in 2023?", {"results.md": STATEMENT}))[:3]
    assert lead["text"].startswith("$250 million") and lead["calculation"] is None
    assert [citation["quote"] for citation in lead["citations"]] == ["250"]
    assert row["cells"] == ["Service sales", "300", "250", "260"]


def test_a_ratio_in_a_statement_has_no_scale(ask):
    files = {"results.md": STATEMENT + "| Current ratio | 1.2 | 1.4 | 1.3 |\n"}
    assert claims_of(ask("What was the current ratio in 2023?", files))[0]["text"].startswith("1.4: ")


@pytest.mark.parametrize(
    ("question", "opening", "expression", "quotes"),
    [
        (
            "How much did product sales grow from 2022 to 2024?",
            "$300 million",
            "1200 - 900",
            ["$1,200", "$900"],
        ),
        ("% change in service sales 2023 vs 2024", "20%", "(300 - 250) / 250", ["300", "250"]),
        ("What share of total sales was service sales in 2024?", "20%", "300 / 1500", ["300", "1,500"]),
        (
            "What was the average of service sales from 2022 to 2024?",
            "$270 million",
            "(260 + 250 + 300) / 3",
            ["260", "250", "300"],
        ),
        ("In which year were service sales lowest?", "2023", "min(260, 250, 300)", ["260", "250", "300"]),
    ],
)
def test_arithmetic_shows_its_working(ask, question, opening, expression, quotes):
    result = ask(question, {"results.md": STATEMENT})
    lead = claims_of(result)[0]
    assert task_types(result) == ["table_query"]
    assert lead["text"].startswith(opening) and lead["verdict"] == "supported"
    assert lead["calculation"]["expression"] == expression
    assert [citation["quote"] for citation in lead["calculation"]["inputs"]] == quotes


def test_figures_come_from_two_documents_in_two_scales(ask):
    table = "Results for {0} (in {1} of dollars)\n\n| | {0} |\n|---|---|\n| Revenue | {2} |\n| Wages | 9 |\n"
    files = {
        "a.md": table.format(2023, "thousands", "800,000"),
        "b.md": table.format(2024, "millions", "1,000"),
    }
    lead = claims_of(ask("What was the percentage change in revenue from 2023 to 2024?", files))[0]
    assert lead["text"].startswith("25%")
    assert {citation["name"].rpartition("/")[2] for citation in lead["calculation"]["inputs"]} == set(files)


def test_figures_come_from_prose(ask):
    text = "Grant income was $40 million in 2024, compared with $32 million in 2023. Rent was $3m."
    lead = claims_of(ask("By what percent did grant income grow from 2023 to 2024?", {"letter.md": text}))[0]
    assert lead["text"].startswith("25%")
    assert [citation["quote"] for citation in lead["calculation"]["inputs"]] == ["$40 million", "$32 million"]


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("How many snowmobiles does the station have?", "4 snowmobiles"),
        ("Which vehicle has the longest range?", "Elephant (400 km)"),
        ("What is the total fuel tank capacity?", "480,000 litres"),
    ],
)
def test_the_example_documents(open_book, question, opening):
    result = open_book().ask_with_trace(question, sources=[EXAMPLES])
    assert claims_of(result)[0]["text"].startswith(opening)


def test_questions_in_words_agree_with_sql(ask):
    chance = random.Random(4)
    rows = [
        (
            f"J{n}",
            chance.choice(["Oslo", "Quito", "Hanoi"]),
            chance.choice(["done", "queued"]),
            chance.randint(1, 500),
        )
        for n in range(150)
    ]
    text = "\n".join(
        [
            "Job,Depot,Stage,Minutes",
            *(",".join(map(str, row)) for row in rows),
            f"Total,,,{sum(r[3] for r in rows)}",
        ]
    )
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE t (job, depot, stage, minutes)")
    db.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    for question, sql in {
        "How many jobs are queued?": "count(*) FROM t WHERE stage = 'queued'",
        "how many Quito jobs are not done": "count(*) FROM t WHERE depot = 'Quito' AND stage != 'done'",
        "How many jobs took more than 250 minutes?": "count(*) FROM t WHERE minutes > 250",
        "What is the total of minutes?": "sum(minutes) FROM t",
        "Total minutes for done jobs in Oslo": "sum(minutes) FROM t WHERE depot = 'Oslo' AND stage = 'done'",
    }.items():
        lead = claims_of(ask(question, {"jobs.csv": text}))[0]
        (expected,) = db.execute(f"SELECT {sql}").fetchone()
        assert re.match(rf"{expected:,}\b", lead["text"]) and lead["verdict"] == "supported", question


LEDGER = """Ref;Client;Dept;Issued;Amt (EUR);Limit (EUR);Days late;Status
A1;Alder;Sales;15.01.2024;1.200,50;1.000,00;0;paid
A2;Birch;Legal;20.02.2024;300,00;500,00;12;open
A3;Alder;Sales;05.05.2024;2.000,00;2.500,00;0;open
A4;Cedar;Legal;30.10.2024;80,25;50,00;3;paid
A5;Birch;Sales;14.02.2025;700,00;900,00;40;paid
A6;Cedar;Legal;17.03.2025;45,00;60,00;7;paid
"""
ORDERS = """单号,供应商,采购日期,金额（元）,付款状态
C1,华信科技,2024年3月5日,60000,未付款
C2,东方物流,2024年4月9日,1500,已付款
C3,华信科技,2024年8月1日,120000,未付款
C4,东方物流,2024年9月2日,800,未付款
"""
FIT_OUT = """| Item | Qty | Unit price | Line total |
|---|---|---|---|
| Desk | 2 | 100 | 200 |
| Chair | 4 | 30 | 120 |
| Lamp | 1 | 15 | 15 |
| | | Subtotal | 335 |
| | | Tax | 67 |
| | | Total due | 402 |
"""


@pytest.mark.parametrize(
    ("files", "answers"),
    [
        (
            {"invoices.csv": LEDGER},
            {
                "how many unpaid invoices": "2 ",
                "total amount 2024 q1": "€1,500.50: ",
                "total amount first half of 2024": "€3,500.50: ",
                "how many invoices with amount over 1.000": "2 ",
                "which invoices have an amount over the limit": "2 invoices (A1, A4)",
                "how many invoices with no days late": "2 ",
                "median amount": "€500: ",
                "total amount by department": "Sales €3,900.50, Legal €425.25: ",
            },
        ),
        (
            {"采购.csv": ORDERS},
            {"未付款的有几笔": "3", "2024年第三季度金额合计": "120,800元", "金额在五万元以上的有多少": "2"},
        ),
        ({"quote.md": FIT_OUT}, {"What is the sum of line total over all items?": "335: "}),
    ],
    ids=["ledger", "chinese", "footer"],
)
def test_questions_typed_in_a_hurry(ask, files, answers):
    for question, opening in answers.items():
        lead = claims_of(ask(question, files))[0]
        assert lead["text"].startswith(opening) and lead["verdict"] == "supported", (question, lead["text"])


@pytest.mark.parametrize(
    "question",
    [
        "how many foreign invoices in Sales",
        "how many invoices are open or from Cedar",
        "total amount in February",
        "total amount of the 3 largest invoices",
    ],
)
def test_a_figure_that_leaves_out_part_of_the_question_is_never_sure(ask, question):
    claims = claims_of(ask(question, {"invoices.csv": LEDGER}))
    assert not [claim for claim in claims if claim["verdict"] == "supported"]


def test_last_year_is_counted_from_today(ask):
    year = date.today().year
    text = f"Order,Placed,Units\nA1,{year - 1}-03-14,4\nA2,{year}-01-01,5\nA3,{year - 1}-12-31,6\n"
    lead = claims_of(ask("How many orders were placed last year?", {"orders.csv": text}))[0]
    assert lead["text"].startswith(f"2 orders: count(rows where Placed = {year - 1})")


def test_a_result_names_its_table(ask):
    lead = claims_of(ask("What were service sales in 2023?", {"results.md": STATEMENT}))[0]
    assert lead["text"].endswith("From Results › Consolidated results (in millions of dollars).")


def test_too_many_cells_to_cite_are_said_to_be_and_numbered(ask):
    lead = claims_of(ask("What is the total amount of paid invoices?", {"invoices.csv": invoices(500, 40)}))[
        0
    ]
    assert "Only the first cells are cited" in lead["text"] and lead["calculation"]["input_rows"] == "41-500"


def test_rows_that_a_search_found_do_not_pass_for_all(ask):
    plan = [{"task_id": "t1", "task_type": "hybrid_search", "description": "overdue invoices of Alder"}]
    ask("How many invoices are overdue?", {"invoices.csv": invoices(90, 60)})
    assert "of the 90 rows in invoices.csv" in ask.book.ask("Overdue invoices of Alder", plan=plan)


def test_a_short_list_is_complete(ask):
    claims = claims_of(ask("How many invoices are overdue?", {"invoices.csv": invoices(120, 30)}))
    assert claims[0]["text"].startswith("30 invoices") and len(claims[0]["calculation"]["inputs"]) == 30
    assert sum(claim["form"] == "row" for claim in claims) == 30


def test_a_long_list_says_so_and_the_spreadsheet_has_it_all(ask, tmp_path):
    result = ask("List the overdue invoices", {"invoices.csv": invoices(120, 57)}, "t")
    claims = claims_of(result)
    assert "20 of 57" in result["answer"]
    listed = [claim["cells"] for claim in claims if claim["form"] == "row"] + claims[0]["calculation"][
        "more_rows"
    ]
    assert [row[0] for row in listed] == [f"INV-{1000 + n}" for n in range(57)]
    ask.book.export("t", tmp_path / "list.csv")
    exported = list(csv.reader(io.StringIO((tmp_path / "list.csv").read_text("utf-8-sig"))))
    assert [row[:4] for row in exported[1:58]] == listed


def test_groups(ask):
    result = ask("Total amount by customer", {"invoices.csv": invoices(6, 2)})
    claims = claims_of(result)
    assert result["payload"]["route"] == "quick"
    assert [claim["cells"] for claim in claims if claim["form"] == "row"] == [
        ["Alder", "203", "100 + 103"],
        ["Birch", "205", "101 + 104"],
        ["Cedar", "207", "102 + 105"],
    ]


@pytest.mark.parametrize("question", ["How many invoices are disputed?", "Why are invoices overdue?"])
def test_what_the_table_does_not_say_gets_no_sure_figure(ask, question):
    claims = claims_of(ask(question, {"invoices.csv": invoices(12, 3)}))
    assert not [claim for claim in claims if claim["calculation"] and claim["verdict"] == "supported"]


def test_two_close_readings_are_marked_unsure(ask):
    text = "| | 2024 | 2023 |\n|---|---|---|\n| Coastal freight | 90 | 60 |\n| Inland freight | 50 | 45 |\n"
    result = ask("What was the change in freight from 2023 to 2024?", {"costs.md": text})
    figures = [claim for claim in claims_of(result) if claim["calculation"]]
    assert "Unsure" in result["answer"] and {claim["verdict"] for claim in figures} == {"unchecked"}
    assert "Coastal freight | 90" in result["answer"] and "Inland freight | 50" in result["answer"]


def test_dates_that_could_be_either_way_round_are_marked(ask):
    text = "Order,Placed,Units\nA1,01/03/2024,4\nA2,03/01/2024,5\nA3,02/03/2024,6\n"
    lead = claims_of(ask("How many orders were placed in March 2024?", {"orders.csv": text}))[0]
    assert lead["verdict"] == "unchecked" and "day first" in lead["text"]


def test_every_export_shows_the_expression(ask, tmp_path):
    ask("What was the percentage change in product sales from 2023 to 2024?", {"results.md": STATEMENT}, "t")
    for suffix in ("md", "json", "csv", "html", "docx"):
        ask.book.export("t", path := tmp_path / f"answer.{suffix}")
        content = zipfile.ZipFile(path).read("word/document.xml") if suffix == "docx" else path.read_bytes()
        assert "(1200 - 1000) / 1000" in content.decode(), suffix
    assert re.search(r"<mark[^>]*>\$1,200</mark>", (tmp_path / "answer.html").read_text("utf-8"))


def test_a_refresh_computes_again(ask):
    ask("What is the total amount of overdue invoices?", {"invoices.csv": invoices(9, 2)}, "t")
    (ask.folder / "invoices.csv").write_text(invoices(9, 2) + "INV-2000,Alder,50,overdue\n")
    result = ask.book.refresh("t")
    assert_exact(ask.book, result)
    (change,) = [c for c in result["payload"]["changes"] if c["kind"] == "changed"]
    assert (change["old"]["calculation"]["result"], change["new"]["calculation"]["result"]) == ("201", "251")


def table_requests(model):
    return [request for request in model.requests if request.schema == "TableReply"]


def replying(model, *replies, writer=None):
    replies = list(replies)

    def respond(request):
        if request.schema == "TableReply":
            return replies.pop(0) if len(replies) > 1 else replies[0]
        return (
            writer(request)
            if writer and "<source key" in request.user and not request.schema
            else author(request)
        )

    model.respond = respond
    return model.settings


def test_a_model_writes_a_formula_and_code_works_it_out(ask, model):
    formula = {"name": "capital intensity, 2024", "formula": "abs(T1_B4) / T1_B3", "percent": True}
    settings = replying(model, {"figures": [formula], "complete": True})
    lead = claims_of(
        ask("What was the capital intensity ratio on sales in 2024?", {"results.md": STATEMENT}, **settings)
    )[0]
    assert (
        lead["text"].startswith("5.13%: capital intensity")
        and lead["calculation"]["expression"] == "abs(-77) / 1500"
    )
    assert len(table_requests(model)) == 1 and all(request.schema for request in model.requests)


def test_a_model_sees_a_sample_and_queries_every_row(ask, model):
    query = {"table": "T1", "aggregate": "count", "filters": [{"column": "D", "values": ["overdue"]}]}
    settings = replying(model, {"queries": [query], "complete": True})
    lead = claims_of(ask("How many invoices are overdue?", {"invoices.csv": invoices(900, 411)}, **settings))[
        0
    ]
    assert lead["calculation"]["result"] == "411"
    assert '"paid"' in table_requests(model)[0].user and "INV-1500" not in table_requests(model)[0].user


def test_a_figure_that_a_model_types_in_is_sent_back_and_then_refused(ask, model):
    settings = replying(model, {"figures": [{"name": "growth", "formula": "T1_B1 - 1001"}], "complete": True})
    result = ask(
        "What was the change in product sales from 2023 to 2024?", {"results.md": STATEMENT}, **settings
    )
    assert (
        "1001 is typed in" in table_requests(model)[1].user and "No figure was computed" in result["answer"]
    )
    assert not any(claim["calculation"] for claim in claims_of(result))


def test_a_models_summary_keeps_the_calculation(ask, model):
    def respond(request):
        if request.schema == "TableReply":
            query = {"table": "T1", "aggregate": "sum", "column": "C"}
            return {"queries": [query], "figures": [{"name": "amount", "formula": "Q1"}], "complete": True}
        if request.system.startswith("Write the summary"):
            return next(line for line in request.user.splitlines() if "936" in line)
        return author(request)

    model.respond = respond
    files = {"invoices.csv": invoices(9, 2), "terms.md": "Late payers are charged interest every month."}
    ask("When are late payers charged interest?", files, **model.settings)
    plan = [
        {"task_id": "a", "task_type": "table_query", "description": "What is the total amount of invoices?"},
        {
            "task_id": "b",
            "task_type": "hybrid_search",
            "description": "When are late payers charged interest?",
        },
    ]
    first = claims_of(ask.book.ask_with_trace("Report on the invoices and late payers", plan=plan))[0]
    assert (first["section_id"], first["calculation"]["result"]) == ("abstract", "936")
    assert [citation["quote"] for citation in first["citations"]] == [str(n) for n in range(100, 109)]


def test_a_models_sentence_keeps_the_calculation_and_follows_a_refresh(ask, model):
    def writer(request):
        key, total = re.search(r'<source key="(E\d+)"[^>]*>\s*(\d+): overdue amount', request.user).groups()
        return f"The overdue amount is {total} [{key}]."

    query = {
        "table": "T1",
        "aggregate": "sum",
        "column": "C",
        "filters": [{"column": "D", "values": ["overdue"]}],
    }
    reply = {"queries": [query], "figures": [{"name": "overdue amount", "formula": "Q1"}]}
    question = "What is the total amount of overdue invoices?"
    result = ask(question, {"invoices.csv": invoices(9, 2)}, "t", **replying(model, reply, writer=writer))
    (sentence,) = [claim for claim in claims_of(result) if claim["text"].startswith("The overdue")]
    assert sentence["verdict"] != "unsupported" and sentence["calculation"]["result"] == "201"
    assert [citation["quote"] for citation in sentence["citations"]] == ["100", "101"]

    (ask.folder / "invoices.csv").write_text(invoices(9, 2) + "INV-2000,Alder,50,overdue\n")
    answer = ask.book.refresh("t")["answer"]
    assert "amount is 251" in answer and "amount is 201" not in answer
