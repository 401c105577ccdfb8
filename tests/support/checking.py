"""Checkers with and without the local models, and evidence to check against."""

from sourcebook import Evidence
from sourcebook.checking.checker import Checker
from sourcebook.library.status import stated_status, status_by_name
from sourcebook.models.local import LocalModels
from sourcebook.settings import Settings

EXACT_ONLY = Checker(LocalModels(Settings(local_models=False)))
WITH_MODEL = Checker(LocalModels(Settings(local_models=True)))


def document(name, text, title="", **more):
    """With the status that a library would give it."""
    status = stated_status(title, text).status
    more.setdefault("status", status_by_name(name).status if status == "current" else status)
    return Evidence(document=f"/library/{name}", name=name, text=text, title=title, **more)
