"""Word's fields, which .docx, .doc and RTF share. Some have no stored result, so it is worked out here."""

import re
from dataclasses import dataclass, field

from .equations import fraction
from .inline import raised, tick_box
from .symbol_fonts import from_symbol_font

EMBEDDED_OBJECT = "[embedded object]"  # such as a workbook, or an equation from the old Equation Editor

_SYMBOL = re.compile(r'\s*SYMBOL\s+(?:(\d{1,5})|0x([\da-f]{1,4}))\b(?:.*\\f\s*"?([^"\\]+))?', re.IGNORECASE)
_SWITCH = re.compile(r"\\([a-z])((?:\s*\\[a-z]{2}\s*\d*)*)\s*\(([^()]*)\)", re.IGNORECASE)
_DEEPEST_EQUATION = 20


@dataclass
class WordField:
    instruction: str = ""
    in_result: bool = False
    choice: int | None = None  # a tick box's state, or the index of a list's chosen entry
    entries: list[str] = field(default_factory=list)

    def value(self) -> str | None:
        """What the field shows, or None if that is its stored result."""
        name, _, rest = self.instruction.strip().partition(" ")
        name = name.upper()
        if name == "FORMCHECKBOX":
            return "[tick box] " if self.choice is None else f"{tick_box(bool(self.choice))} "
        if name == "FORMDROPDOWN" and (self.choice or 0) < len(self.entries):
            return self.entries[self.choice or 0]
        if symbol := _SYMBOL.match(self.instruction):
            code = int(symbol[1]) if symbol[1] else int(symbol[2], 16)
            return from_symbol_font(chr(code), (symbol[3] or "").strip())
        if name == "EQ":
            for _ in range(_DEEPEST_EQUATION):
                rest = _SWITCH.sub(_switch, rest)
            return rest.strip().replace("⟮", "(").replace("⟯", ")")
        return EMBEDDED_OBJECT if name == "EMBED" else None


def _switch(match: re.Match[str]) -> str:
    """Other brackets stand in for the result's own, so that the switch around it still matches."""
    kind, arguments = match[1].lower(), re.split("[,;]", match[3])
    if kind == "f" and len(arguments) == 2:
        text = fraction(*arguments)
    elif kind == "r":
        text = f"{arguments[0] if len(arguments) > 1 else ''}√({arguments[-1]})"
    else:
        text = raised(match[3], "x") if "up" in match[2] else " ".join(arguments)
    return text.replace("(", "⟮").replace(")", "⟯")
