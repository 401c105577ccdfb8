"""Reports built from parts, for tests of how they are drawn."""

from sourcebook.evidence import Claim, Evidence, Unread
from sourcebook.report.markdown import to_markdown
from sourcebook.report.structure import Conflict, Finding, Outline, Report, Searched, Section

FOLDER = "/srv/private files/handbook"


def passage(name, title, heading, text, **fields):
    fields = {"document": f"{FOLDER}/{name}", "version": f"v-{name}", "start": 100, **fields}
    return Evidence(name=name, title=title, headings=[title, heading], text=text, **fields)


def cite(evidence, quote):
    start = evidence.text.index(quote)
    return evidence.cite(start, start + len(quote))


def quoted(evidence, quote, section="s1", **fields):
    return Claim(
        text=quote, section_id=section, verdict="quoted", citations=[cite(evidence, quote)], **fields
    )


def result_of(report, **payload):
    data = {"status": "completed", "version": 1, "report": report.model_dump(mode="json"), **payload}
    return {"answer": to_markdown(report), "payload": data}


def short_report(claims, *passages, **fields):
    return Report(
        claims=claims, passages={p.key: p for p in passages}, searched=Searched(documents=9), **fields
    )


TRAVEL = passage(
    "field-travel.pdf",
    "Field Travel Rules",
    "Leaving the station",
    "🧭 Every party signs out. Nobody travels alone beyond the flag line. Parties call in every 4 hours."
    " The log is kept in the radio room. A missed call starts a search after 60 minutes.",
    page=3,
    date="2031-03-01",
)
OLD_TRAVEL = passage(
    "archive/field-travel.md", "Field Travel Rules (2027)", "Calls", "Parties call in every 6 hours."
)
FUEL = passage(
    "fuel.md",
    "Fuel and Power",
    "Tanks",
    "The station stores diesel in two tanks.\n\n| Tank | Litres |\n| North | 180,000 |\n| South | 140,000 |",
)
CONTRACT = passage(
    "contracts/air.md", "Air Services Agreement", "Audit", "We may audit the Supplier once a year."
)
WEB = passage(
    "https://example.org/wind?a=1&b=2",
    "Wind chill",
    "Frostbite",
    "Exposed skin can freeze in 10 minutes at a wind chill of −40 °C.",
    document="https://example.org/wind?a=1&b=2",
    kind="web",
    date="2031-06-02",
)


def long_report():
    """Every kind of claim, block and closing part."""

    def claim(text, verdict, section, block, *citations, **fields):
        return Claim(
            text=text, verdict=verdict, section_id=section, block=block, citations=citations, **fields
        )

    def row(evidence, text, form="row"):
        return quoted(evidence, text, "s2", block=1, form=form, cells=text.strip("| ").split(" | "))

    calls = quoted(TRAVEL, "Parties call in every 4 hours.")
    old_calls = quoted(OLD_TRAVEL, OLD_TRAVEL.text, block=1, superseded=True)
    search = cite(TRAVEL, "A missed call starts a search after 60 minutes.")
    claims = [
        claim("A search begins an hour after a missed call.", "supported", "abstract", 0, search),
        claim("A party could be missing for five hours.", "inference", "abstract", 0, search),
        quoted(TRAVEL, "Nobody travels alone beyond the flag line."),
        calls,
        quoted(TRAVEL, search.quote),
        old_calls,
        claim("Skin freezes within 10 minutes at −40 °C.", "supported", "s1", 2, WEB.cite(), form="item"),
        claim("Carry a spare radio.", "inference", "s1", 3, form="item"),
        claim("Sledges are painted red.", "unsupported", "s1", 4, FUEL.cite(0, 11), form="item"),
        quoted(FUEL, "The station stores diesel in two tanks.", "s2"),
        row(FUEL, "| Tank | Litres |", "header"),
        row(FUEL, "| North | 180,000 |"),
        row(FUEL, "| South | 140,000 |"),
        claim("", "unchecked", "s3", 0, form="header", cells=["Document", "Outcome", "Quote"]),
        quoted(CONTRACT, CONTRACT.text, "s3", form="row", cells=[CONTRACT.name, "found", CONTRACT.text]),
        claim("not found", "unchecked", "s3", 0, form="row", cells=["contracts/ship.md", "not found", ""]),
    ]
    titles = {"s1": "Travel in the field", "s2": "Fuel", "s3": "Audit clauses"}
    scan = {"document": f"{FOLDER}/scan.pdf", "name": "scan.pdf", "reason": "no text layer"}
    removed = {"kind": "fact_error", "severity": "high", "section_id": "s1", "detail": "no source"}
    return Report(
        question="How does the station keep field parties safe?",
        report_type="long_document",
        outline=Outline(title="Keeping field parties safe"),
        sections=[Section(section_id=key, title=title) for key, title in titles.items()],
        claims=claims,
        conflicts=[Conflict(kind="figure", sides=[calls, old_calls])],
        findings=[Finding(sentence="Dogs pull the sledges.", repair="removed", **removed)],
        gaps=["Who pays for a rescue?"],
        missing=[f"The task “Read the log” failed: cannot open '{FOLDER}/log.db'"],
        assumptions=["The winter season is meant."],
        searched=Searched(documents=9, unread=[Unread(page=page, **scan) for page in (2, 3, 4, 7)]),
        passages={p.key: p for p in (TRAVEL, OLD_TRAVEL, FUEL, CONTRACT, WEB)},
    )


HOSTILE = [
    "</template></title><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">",
    "![chart](https://example.invalid/pixel.png) [click](javascript:void(0)) **bold** `code`",
    '#panic("ran") #image("x.png") $x^2$ @label <label> ] // \\',
    "=SUM(1,2)",
    "# \x1b[31mred\x00\x07 \u202egnp.exe\n\n| a | b |",
]


def hostile_report():
    """Markup of every format, in every place that takes text from outside."""
    claims, passages = [], []
    for number, text in enumerate(HOSTILE):
        source = passage(f"javascript:void({number}) {text}", text, text + ".", text, kind="web", date=text)
        passages.append(source)
        claims += [
            quoted(source, text, block=3 * number),
            quoted(source, text, block=3 * number + 1, form="row", cells=[text, text]),
            Claim(text=text, section_id="s1", block=3 * number + 2, form="item", reason=text),
        ]
    everything = " ".join(HOSTILE)
    return Report(
        question=HOSTILE[0],
        language='"><script>',
        report_type="long_document",
        outline=Outline(title=everything),
        sections=[Section(section_id="s1", title=everything)],
        claims=claims,
        conflicts=[Conflict(kind="rule", sides=claims[::3])],
        gaps=HOSTILE,
        notes=HOSTILE,
        searched=Searched(unread=[Unread(document="x", name=text, reason=text) for text in HOSTILE]),
        passages={p.key: p for p in passages},
    )
