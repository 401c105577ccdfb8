"""Checkers with and without the local models, and evidence to check against."""

from sourcebook import Evidence
from sourcebook.checking.checker import Checker
from sourcebook.models.local import LocalModels
from sourcebook.settings import Settings

BY_RULES = Checker(LocalModels(Settings(local_models=False)))
WITH_MODEL = Checker(LocalModels(Settings(local_models=True)))


def document(name, text, title="", **more):
    return Evidence(document=f"/library/{name}", name=name, text=text, title=title, **more)
