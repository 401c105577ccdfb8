"""Fit tables/weights.json, which maps a question to an operation and its operands.

python benchmarks/fit_tables.py SHARED HOME [--held-out]

HOME keeps the libraries between runs. The questions are made by table_questions.py from the statements in
data/work/filings and from invented sheets. Nothing in data/work/tables is read. With --held-out, it fits
without a third of the companies and kinds of sheet and a fifth of the wordings, measures on those, and
writes nothing.
"""

import json
import random
import sys
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import table_questions as made
from table_sheets import GRIDS, KINDS, cells_of, rows_of, write

from sourcebook.library import Library
from sourcebook.settings import Settings
from sourcebook.tables.facts import figures_in
from sourcebook.tables.mapping import WEIGHTS_FILE, TableVocabulary, candidates
from sourcebook.tables.readings import OPERATIONS
from sourcebook.tables.solving import SURE
from sourcebook.tables.sources import prose_source, stems, table_source

COUNTS = {"statements": 3200, "sheets": 4000, "grids": 900, "prose": 400, "each": 200}
LEFT_OUT = (
    "NETFLIX",
    "ULTA",
    "JOHNSON",
    "contracts",
    "grants",
    "properties",
    "students",
    "bills",
    "Donations",
)
TABLES_A_FILING = 30
STEPS, BATCH, RATE = 1400, 128, 0.08
SHARED_DECAY, OWN_DECAY, PAIR_DECAY = 1e-4, 1.5e-4, 6


def examples(shared: Path, home: Path, chance: random.Random) -> list[made.Example]:
    filings, sheets = (Library(Settings(home=home, library=name)) for name in ("filings", "sheets"))
    if not filings.count():
        filings.add(*sorted((shared / "data/work/filings").rglob("*.pdf")), vectors=False)
    statements: dict[str, list] = {}
    prose = {}
    for info in filings.documents():
        passages = [p for p in filings.passages(info.document) if "|" not in p.text]
        tables = filings.load_tables(info.document)
        for table in chance.sample(tables, min(len(tables), TABLES_A_FILING)):
            source = table_source(table, info)
            if 4 <= len(source.facts) <= 160:
                near = sorted(passages, key=lambda p: abs(p.start - table.info.start))[:3]
                source.nearby = stems(p.text for p in near)
                prose[source] = [prose_source(p, found, info) for p in near[:2] if (found := figures_in(p))]
                statements.setdefault(info.document, []).append(source)
    kinds = []
    for kind in KINDS:
        for name, size in ((kind.things, 14), (f"export-{len(kinds)}", 60)):
            path = write(home / "sheets" / f"{name}.csv", rows_of(kind, size, chance))
            sheets.add(path, vectors=False)
            kinds.append((kind, table_source(sheets.load_tables(path)[0], sheets.document(path))))
    grids = []
    for grid in GRIDS * 3:
        path = write(home / f"grids{len(grids)}" / f"{grid.title}.csv", cells_of(grid, chance))
        sheets.add(path, vectors=False)
        source = table_source(sheets.load_tables(path)[0], sheets.document(path))
        source.rows *= len(grids) % 2  # as in a document, where the title is only a heading
        grids.append((grid, source))

    def make(family: str) -> made.Example | None:
        own = chance.choice(list(statements.values()))
        source, others = chance.choice(own), chance.sample(own, min(len(own), chance.choice([0, 0, 0, 1, 3])))
        others = [each for each in others if each is not source]
        if family == "statements":
            return made.about_statement(source, others + prose[source], chance.choice(own), chance)
        if family == "prose":
            return made.about_prose(source, others, chance)
        if family == "each":
            return made.about_each([chance.choice(kinds)[1]], chance)
        if family == "grids":
            grid, source = chance.choice(grids)
            other = [each for g, each in chance.sample(kinds + grids, chance.randrange(3)) if g is not grid]
            return made.about_grid(grid, source, other, chance)
        kind, sheet = chance.choice(kinds)
        other = [each for k, each in chance.sample(kinds, chance.choice([0, 0, 1, 2])) if k is not kind]
        example = made.about_sheet(kind, sheet, other, chance)
        if example:
            example.family = f"sheets {kind.things}"
        return example

    found = []
    for family, count in COUNTS.items():
        wanted = len(found) + count
        while len(found) < wanted:
            if example := make(family):
                example.origin = f"{example.family} {Path(example.sources[0].document).name}"
                found.append(made.shuffled(example, chance))
    # Questions about other things, put to whatever table comes up.
    for name in ("policies-tuning", "peps-tuning", "policies-typed", "contracts-typed"):
        for line in (Path(__file__).parent / f"questions/{name}.jsonl").read_text("utf-8").splitlines():
            sources = [chance.choice(kinds)[1], chance.choice(chance.choice(list(statements.values())))]
            found.append(made.Example(json.loads(line)["question"], sources, made.NONE, "other"))
    return found


def encoded(example: made.Example, models, vocabulary, names: dict[str, int]):
    """The features of each set of operands, which operations it allows, and which of those are right."""
    found = candidates(example.question, example.sources, models, vocabulary)
    allowed = np.zeros((len(found), len(OPERATIONS)), bool)
    right, rows, columns, values = allowed.copy(), [], [], []
    wanted = {key[0] for key in example.right}
    for row, operands in enumerate(found):
        for operation in operands.operations:
            allowed[row, OPERATIONS.index(operation)] = True
            if operation in wanted or operation == "difference":
                key = made.key_of(operation, operands.facts, operands.queries)
                right[row, OPERATIONS.index(operation)] = key in example.right
        own = {name: value for name, value in operands.features.items() if value}
        rows += [row] * len(own)
        columns += [names.setdefault(name, len(names)) for name in own]
        values += own.values()
    used, places = np.unique(columns, return_inverse=True)
    matrix = np.zeros((len(found), len(used)), np.float32)
    matrix[rows, places] = values
    return matrix, used, allowed, right


def probabilities(item, weights):
    matrix, used, allowed, _ = item
    scores = np.where(allowed, matrix @ (weights[used, 1:] + weights[used, :1]), -1e9)
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def fit(items, names: dict[str, int]) -> np.ndarray:
    """A softmax over all readings of a question, by Adam. Column 0 is shared by all operations."""
    chance = random.Random(0)
    weights = np.zeros((len(names), len(OPERATIONS) + 1), np.float32)
    first, second = np.zeros_like(weights), np.zeros_like(weights)
    decay = np.array([SHARED_DECAY] + [OWN_DECAY] * len(OPERATIONS), np.float32)
    # Pairs of words are the likeliest to fit the wordings, and not the operations.
    decay = decay * np.array([[PAIR_DECAY if name.startswith("words ") else 1] for name in names], np.float32)
    for step in range(1, STEPS + 1):
        gradient = decay * weights * BATCH
        for item in chance.sample(items, BATCH):
            matrix, used, _, right = item
            guess = probabilities(item, weights)
            target = (guess + 1e-30) * right
            own = matrix.T @ (guess - target / target.sum())
            gradient[used, 1:] += own
            gradient[used, 0] += own.sum(axis=1)
        first += 0.1 * (gradient - first)
        second += 0.01 * (gradient**2 - second)
        rate = RATE * min(1, 2 * (1 - step / STEPS)) * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        weights -= rate * first / (np.sqrt(second) + 0.05)
    return weights


def report(pairs, weights) -> None:
    counts: dict[str, Counter] = {}
    for example, item in pairs:
        guess, tally = probabilities(item, weights), counts.setdefault(example.family.split()[0], Counter())
        right, declines = guess[item[3]].sum(), example.right == made.NONE
        wrong = (guess * ~item[3])[:-1].max(initial=0) >= SURE
        tally["questions"] += 1
        tally["with an answer"] += not declines
        tally["sure and right"] += bool(right >= SURE and not declines)
        tally["sure and wrong"] += bool(wrong)
        if "--show" in sys.argv and right < 0.3:
            print(
                f"{right:.2f} {'WRONG' * bool(wrong)} {OPERATIONS[guess.argmax() % len(OPERATIONS)]}",
                item[3].any(),
                declines,
                example.question,
            )
    for family, tally in counts.items():
        print(f"{family:12}", dict(tally))


def main(shared: Path, home: Path) -> None:
    models, cues, names = Library(Settings(home=home)).models, made.cues(), {}
    vocabulary = TableVocabulary(cues, made.vocabulary())
    pairs = [
        (each, encoded(each, models, vocabulary, names)) for each in examples(shared, home, random.Random(0))
    ]
    print(f"A right reading is a candidate for {sum(item[3].any() for _, item in pairs)} of {len(pairs)}")
    if "--held-out" in sys.argv:
        new_table = [any(name in example.origin for name in LEFT_OUT) for example, _ in pairs]
        new_wording = [zlib.crc32(example.wording.encode()) % 5 == 1 for example, _ in pairs]
        kept = [item for (_, item), a, b in zip(pairs, new_table, new_wording, strict=True) if not (a or b)]
        weights = fit([item for item in kept if item[3].any()], names)
        for title, chosen in (("Tables left out", new_table), ("Wordings left out", new_wording)):
            print(title)
            report([pair for pair, is_in in zip(pairs, chosen, strict=True) if is_in], weights)
        return
    weights = fit([item for _, item in pairs if item[3].any()], names)
    report(pairs, weights)
    stored = {
        name: {
            key: round(float(w), 2)
            for key, w in zip(["*", *OPERATIONS], weights[at], strict=True)
            if abs(w) >= 0.05
        }
        for name, at in sorted(names.items())
    }
    lines = ",\n".join(
        f"{json.dumps(name, ensure_ascii=False)}: {json.dumps(own)}" for name, own in stored.items() if own
    )
    words = json.dumps({"cues": sorted(cues), "vocabulary": made.vocabulary()}, ensure_ascii=False)
    text = f'{words[:-1]},\n"weights": {{\n{lines}\n}}}}\n'
    WEIGHTS_FILE.resolve().write_text(text, "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
