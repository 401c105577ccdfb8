"""A deck of any presentation format. A slide is a page, under its title, and its notes follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ...errors import ReadError
from ...settings import Settings
from .document import Block, Content, check_pages, numbered

Source = TypeVar("Source")


@dataclass
class Slide:
    title: str = ""
    blocks: list[Block] = field(default_factory=list)


def deck_content(
    sources: Sequence[Source], read: Callable[[Source], Slide | None], settings: Settings
) -> Content:
    """`read` gives None for a hidden slide, which keeps its number."""
    check_pages(len(sources), settings)
    content, hidden = Content(), []
    for number, source in enumerate(sources, 1):
        try:
            slide = read(source)
        except ReadError as error:
            content.problems.append((number, str(error)))
            continue
        if slide is None:
            hidden.append(number)
            continue
        if number == len(hidden) + 1:
            content.title = slide.title
        if slide.title or any(block.text for block in slide.blocks):
            for block in [Block("heading", slide.title or f"Slide {number}", 1), *slide.blocks]:
                block.page = number
                content.blocks.append(block)
    if hidden:
        content.left_out.append(f"hidden {numbered('slide', hidden)}")
    return content
