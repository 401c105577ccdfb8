"""Safety-check routing: two checks run side by side, and either can stop the run before any search."""

import re
from pathlib import Path

from sourcebook import Parallel, Router, Sourcebook, Stop

DOCUMENTS = Path(__file__).parents[1] / "documents"


def no_card_numbers(state: dict) -> Stop | None:
    if re.search(r"\b(?:\d[ -]?){13,19}\b", state["query"]):
        return Stop("Take the card number out of the question, and ask again.")
    return None


async def no_emergencies(state: dict) -> Stop | None:
    if re.search(r"\b(unconscious|not breathing|on fire)\b", state["query"], re.IGNORECASE):
        return Stop("This is an emergency: call the radio room now.")
    return None


router = Router(
    lambda state: "screened", {"screened": [Parallel(no_card_numbers, no_emergencies), "auto"]}, name="safety"
)

if __name__ == "__main__":
    with Sourcebook(router=router) as book:
        print(book.ask("My partner is unconscious. What is the procedure?", sources=[DOCUMENTS]))
        print(book.ask("Who declares the weather condition?", sources=[DOCUMENTS]))
