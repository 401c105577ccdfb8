"""How reading a sheet grows with its rows, in each spreadsheet format.

Usage: python benchmarks/tables.py [ROWS]

Each file is read and split in a process of its own, with ROWS rows and with a tenth of them. It needs Linux.
"""

import csv
import io
import random
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import openpyxl

LIMIT = 13
MEASURE = """
import sys, time
from pathlib import Path
from sourcebook.library.parsers import read_file
from sourcebook.library.splitting import split
from sourcebook.settings import Settings
settings = Settings()
next(read_file(Path(sys.argv[2]), settings))  # loads the reader
start = time.process_time()
document = next(read_file(Path(sys.argv[1]), settings))
split(document)
memory = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
print(len(document.tables[0].rows), time.process_time() - start, memory)
"""


def invoices(count: int) -> list[list[object]]:
    chance = random.Random(0)
    rows = [
        [f"INV-{n}", f"Customer {chance.randrange(500)}", chance.randrange(10**6) / 100, n % 40, "paid"]
        for n in range(count)
    ]
    return [["Invoice", "Customer", "Amount", "Items", "Status"], *rows]


def write(path: Path, rows: list[list[object]]) -> None:
    if path.suffix == ".csv":
        csv.writer(text := io.StringIO()).writerows(rows)
        path.write_text(text.getvalue())
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet("Invoices")
        for row in rows:
            sheet.append(row)
        book.save(path)
    else:
        cells = ("".join(f"<table-cell><p>{cell}</p></table-cell>" for cell in row) for row in rows)
        body = "".join(f"<table-row>{row}</table-row>" for row in cells)
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("content.xml", f'<content><table name="Invoices">{body}</table></content>')


def measure(path: Path, tiny: Path, count: int) -> list[float]:
    write(path, invoices(count))
    output = subprocess.run(
        [sys.executable, "-c", MEASURE, path, tiny], capture_output=True, check=True
    ).stdout
    rows, *figures = map(float, output.split())
    assert rows == count, f"{path.name}: {rows} of {count} rows were read"
    return figures


if __name__ == "__main__":
    count, worst = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000, 0.0
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".csv", ".xlsx", ".ods"):
            write(tiny := Path(folder, f"tiny{suffix}"), invoices(3))
            small, large = (measure(Path(folder, f"sheet{suffix}"), tiny, n) for n in (count // 10, count))
            time, memory = large[0] / small[0], large[1] / small[1]
            worst = max(worst, time, memory)
            print(
                f"{suffix:6}{large[0]:5.1f} s, {large[1]:4.0f} MB: {time:.1f} and {memory:.1f} times a tenth"
            )
    sys.exit(worst > LIMIT)
