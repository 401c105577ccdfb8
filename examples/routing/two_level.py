"""Two-level routing: first the desk that owns the question, then how deep that desk goes."""

from pathlib import Path

from sourcebook import Router, Sourcebook

DOCUMENTS = Path(__file__).parents[1] / "documents"


def desk(state: dict) -> str:
    return "purchasing" if "contract" in state["query"].lower() else "operations"


def depth(state: dict) -> str:
    return "survey" if state["query"].lower().startswith(("which", "compare")) else "lookup"


def contracts_only(state: dict) -> dict:
    return {"sources": [str(DOCUMENTS / "contracts")]}


def whole_handbook(state: dict) -> dict:
    return {"sources": [str(DOCUMENTS)]}


purchasing = Router(depth, {"survey": "research", "lookup": "quick"}, name="purchasing")
router = Router(
    desk, {"purchasing": [contracts_only, purchasing], "operations": [whole_handbook, "auto"]}, name="desk"
)

if __name__ == "__main__":
    with Sourcebook(router=router) as book:
        result = book.ask_with_trace("Which contracts have an audit clause?")
        print(" > ".join(result["payload"]["choices"]))
        print(result["answer"])
