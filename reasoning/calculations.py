"""How a written sentence takes over the working of a figure that code computed."""

from collections.abc import Mapping, Sequence

from ..evidence import Claim, Evidence


def with_calculations(claims: Sequence[Claim], evidence: Mapping[str, Evidence]) -> None:
    """A sentence that cites a computed figure gets its calculation, and cites the inputs."""
    for claim in claims:
        cited = [
            (c, evidence[c.passage].calculation if c.passage in evidence else None) for c in claim.citations
        ]
        if calculations := [calculation for _, calculation in cited if calculation]:
            citations = [
                each for c, calculation in cited for each in (calculation.inputs if calculation else [c])
            ]
            claim.citations = list({(c.passage, c.start, c.end): c for c in citations}.values())
            claim.calculation = calculations[0] if claim.verdict != "unsupported" else None
