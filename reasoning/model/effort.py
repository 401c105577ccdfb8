"""What each `effort` means: how much a model reads, and how often it searches again."""

from dataclasses import dataclass, replace

from ...models.gateway import Gateway, Role
from ...settings import Settings

_PROMPT_SHARE = 0.5  # of a context, for evidence; the rest is for instructions and the reply


@dataclass(frozen=True)
class Effort:
    # Tokens of the catalogue, and of the evidence for a short answer, an outline and a section.
    catalogue: int
    answer: int
    outline: int
    section: int
    section_words: int  # where no length is asked for
    readings: int  # times that the model holds the evidence against the parts of the question
    found_again: int  # passages taken from each of a section's own searches
    scorings: int  # most rounds in which the model scores a section's candidates and names leads
    polishes: bool
    read_a_word: int = 8  # tokens of evidence for each word of a long section
    preview: int = 0  # characters of each passage that the outliner reads, if not all

    def within(self, gateway: Gateway, role: Role) -> "Effort":
        """Cut down to a small context, but not below one short answer's evidence, which is read in turns."""
        if not (context := gateway.context_tokens(role)):
            return self
        room = int(context * _PROMPT_SHARE)
        evidence = max(room, EFFORTS["quick"].answer)
        return replace(
            self,
            catalogue=min(self.catalogue, room // 4),
            answer=min(self.answer, evidence),
            outline=min(self.outline, evidence),
            section=min(self.section, evidence),
        )


EFFORTS = {
    "quick": Effort(
        700,
        1050,
        2000,
        1000,
        220,
        readings=0,
        found_again=0,
        scorings=0,
        polishes=False,
        read_a_word=3,
        preview=130,
    ),
    "standard": Effort(6000, 4000, 20_000, 7000, 300, readings=1, found_again=4, scorings=0, polishes=True),
    "thorough": Effort(
        15_000, 10_000, 50_000, 14_000, 380, readings=4, found_again=8, scorings=4, polishes=True
    ),
}


def effort_of(settings: Settings, gateway: Gateway, role: Role = "writer") -> Effort:
    return EFFORTS[settings.effort].within(gateway, role)


def is_chosen(settings: Settings, name: str) -> bool:
    """Whether a limit that only saves tokens applies: at the lowest effort, or where the user set it."""
    return settings.effort == "quick" or name in settings.model_fields_set
