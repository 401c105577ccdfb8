"""A few small documents, and checks on what is written from them."""

from pathlib import Path

from sourcebook import Evidence

EXAMPLES = Path(__file__).parents[2] / "examples" / "documents"

FILES = {
    "leave.md": """# Leave Policy

## Annual leave

Employees receive 25 days of annual leave each year. Unused annual leave expires on 31 March.

## Contractors

Contractors receive no annual leave, and must give 10 days of notice before an absence.
""",
    "expenses.md": """# Expenses Policy

## Hotels

Hotel stays are reimbursed up to 140 euros a night. Receipts must be submitted within 30 days.

## Flights

Flights longer than six hours may be booked in premium economy class.
""",
    "security.md": """# Security Policy

## Laptops

A lost laptop must be reported to the security desk within 2 hours. The security desk then wipes the laptop.

## Passwords

Passwords must be at least 14 characters long.
""",
    "mercury-project.md": """# Mercury Project

The Mercury Project replaces the billing system. The Mercury Project ends in October 2027.
""",
    "mercury-bank.md": """# Mercury Bank

Mercury Bank holds the payroll account. Mercury Bank charges 12 euros for each transfer abroad.
""",
}

SIMPLE = "How many days of annual leave do employees receive?"
THREE_PARTS = (
    "How many days of annual leave do employees receive? "
    "How much is reimbursed for hotel stays? "
    "When must a lost laptop be reported?"
)
AMBIGUOUS = "Tell me about Mercury"


def write_handbook(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def task(task_id, task_type="work", after=(), **more):
    description = more.pop("description", f"Find fact {task_id}")
    return {
        "task_id": task_id,
        "task_type": task_type,
        "description": description,
        "depends_on": list(after),
    } | more


def fact(name):
    return [
        Evidence(document=f"ledger {name}", text=f"The ledger shows that fact {name} was settled in full.")
    ]


def statuses(result):
    return {record["task_id"]: record["status"] for record in result["payload"]["execution_records"]}


def claims_of(result):
    return result["payload"]["report"]["claims"]


def assert_exact(book, result):
    citations = [citation for claim in claims_of(result) for citation in claim["citations"]]
    assert citations
    for citation in citations:
        assert book.text(citation["document"])[citation["start"] : citation["end"]] == citation["quote"]
