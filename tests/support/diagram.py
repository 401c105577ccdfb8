"""The diagram in docs/architecture.md, drawn from the compiled graph. Run this file to print it."""

from sourcebook.graph import graph


def diagram():
    arrows = {}
    for edge in graph.get_graph().edges:
        arrows.setdefault((edge.source.strip("_"), "-.->" if edge.conditional else "-->"), []).append(
            edge.target.strip("_")
        )
    order = [name.strip("_") for name in graph.get_graph().nodes]
    lines = [
        f"    {source} {arrow} {' & '.join(targets)}"
        for (source, arrow), targets in sorted(arrows.items(), key=lambda item: order.index(item[0][0]))
    ]
    return "\n".join(["flowchart TD", *lines]).replace(" end", " done")  # `end` is a word of Mermaid's own


if __name__ == "__main__":
    print(diagram())
