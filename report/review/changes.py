"""What a refresh did to a table, cell by cell."""

from ...schemas import CellData, Json, RowData, TableData
from . import wording


def compare_tables(old: TableData, new: TableData, language: str) -> list[Json]:
    """Each is a report's change, with the cell's `document`, `name` and `column`. Moved text is no change."""
    before = {row["id"]: row for row in old["rows"]}
    by_path = {row["document"]: row for row in old["rows"]}
    pairs = [(before.get(row["id"]) or by_path.get(row["document"]), row) for row in new["rows"]]
    kept = {earlier["id"] for earlier, _ in pairs if earlier}
    gone = [(row, None) for row in old["rows"] if row["id"] not in kept]
    changes = []
    for earlier, later in [*pairs, *gone]:
        row = later or earlier
        assert row
        for at, column in enumerate(new["columns"]):
            sides = {"old": _cell(earlier, at), "new": _cell(later, at)}
            if _substance(sides["old"]) != _substance(sides["new"]):
                where = f"{row['name']}, {column['question']}"
                changes.append(
                    {
                        "kind": "changed" if earlier and later else "added" if later else "withdrawn",
                        "section_id": "table",
                        "document": row["document"],
                        "name": row["name"],
                        "column": column["question"],
                    }
                    | {side: cell and _as_claim(cell, where, language) for side, cell in sides.items()}
                )
    return changes


def _cell(row: RowData | None, at: int) -> CellData | None:
    return row["cells"][at] if row else None


def _substance(cell: CellData | None) -> object:
    quotes = [each["quote"] for each in cell["citations"][:1]] if cell else []
    return cell and (cell["outcome"], cell["value"], cell.get("flagged"), quotes)


def _as_claim(cell: CellData, where: str, language: str) -> Json:
    return {
        **cell,
        "text": f"{where}: {wording.shown(cell, language)} {wording.standing(cell, language)}".strip(),
    }
