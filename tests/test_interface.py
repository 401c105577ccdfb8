"""A program written against a release keeps working. Never rewrite a released fixture."""

import json
from pathlib import Path

import pytest

from support.interface import interface

RELEASES = sorted(Path(__file__).with_name("fixtures").glob("interface-*.json"))


def still_takes(old, new):
    def positional(parts):
        return [part.rstrip("=") for part in parts if not part.startswith("*")]

    kept = all(part in new or f"{part}=" in new for part in old)
    none_required = all(part in old or part.endswith("=") or part in ("**", "...") for part in new)
    return kept and none_required and positional(new)[: len(positional(old))] == positional(old)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_every_released_name_and_signature_stands(release):
    released, now = json.loads(release.read_text("utf-8")), interface()
    assert {
        name: (old, now.get(name))
        for name, old in released.items()
        if name not in now or not still_takes(old, now[name])
    } == {}


@pytest.mark.parametrize("new", [["a"], ["b=", "a"], ["a", "b"], ["a", "*b="], ["a", "b=", "*c"]])
def test_what_counts_as_a_break(new):
    assert still_takes(["a", "b="], ["a=", "b=", "*c="]) and not still_takes(["a", "b="], new)
