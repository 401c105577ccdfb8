"""Try each part that a run depends on, and say how to fix what fails."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import get_args

from langgraph.store.memory import InMemoryStore

from ...bridge import wait_for
from ...errors import SourcebookError, StorageError
from ...library import Library
from ...library.home import current_name, library_names, require_library
from ...models.embedding_endpoint import BATCH
from ...models.gateway import Gateway, Role
from ...models.local import LocalModels
from ...reasoning.model.prompting import prompt
from ...reasoning.model.replies import Queries
from ...settings import Settings, load_settings
from ...sources.skills import load_skills
from ...sources.tools import Toolbox
from ...storage.checkpointer import HomeSaver
from ...storage.run_store import RunStore
from .options import settings_of
from .output import DONE, FAILED, counted, say, say_json

_SENTENCE = "The ship sails on Monday."


def doctor(args: Namespace) -> int:
    settings = load_settings(**settings_of(args)).anchored()
    trials: dict[str, Callable[[Settings], str]] = {
        "chat model": lambda settings: wait_for(_chat_models(settings)),
        "local models": partial(_local_models, fetch=args.fetch),
        "home": _home,
        "library": _library,
        "threads": _threads,
        "tools and skills": lambda settings: wait_for(_tools(settings)),
    }
    results = []
    for name, trial in trials.items():
        try:
            ok, detail = True, trial(settings)
        except SourcebookError as error:
            ok, detail = False, str(error)
        results.append({"check": name, "ok": ok, "detail": detail})
        if not args.json:
            say(f"{'✓' if ok else '✗'} {name}: {detail}")
    if args.json:
        say_json(results)
    return DONE if all(result["ok"] for result in results) else FAILED


async def _chat_models(settings: Settings) -> str:
    if not settings.uses_model:
        return "none is set, so reports are made of quotations. Set `model` (--model) for prose."
    roles = {getattr(settings, f"{role}_model") or settings.model: role for role in get_args(Role)}
    notes: list[str] = []
    async with Gateway(
        settings.but(model_max_attempts=2),
        RunStore(InMemoryStore(), "doctor").journal("trial", 1).calls,
        notes.append,
    ) as gateway:
        for name, role in roles.items():
            await gateway.structured(
                role,
                prompt("rephrase", {"question": _SENTENCE, "documents": [role]}),
                Queries,
                max_tokens=150,
            )
            priced = await gateway.estimate(role, 1, 1) is not None
            notes.append(f"{name} answers." + ("" if priced else " Its price is unknown: set `prices`."))
    return " ".join(notes)


def _local_models(settings: Settings, fetch: bool) -> str:
    models = LocalModels(settings)
    if fetch:
        models.fetch()
    tried = []
    if models.can_embed(_SENTENCE):
        # An endpoint may take one text and refuse a batch.
        batch = [f"{number}. {_SENTENCE}" for number in range(BATCH if settings.embedding_base_url else 1)]
        tried.append(f"{settings.embedding_model} ({models.embed(batch).shape[1]} dimensions)")
    if models.can_rerank(_SENTENCE) and models.rerank(_SENTENCE, [_SENTENCE]):
        tried.append(settings.rerank_model)
    if models.can_read(_SENTENCE) and models.read(_SENTENCE, [_SENTENCE]):
        tried.append(settings.reader_model)
    if models.can_entail(_SENTENCE) and models.entail([(_SENTENCE, _SENTENCE)]):
        tried.append(settings.entailment_model)
        if models.support(_SENTENCE, _SENTENCE):
            tried.append(settings.support_model)
    return (
        f"working: {', '.join(tried)}"
        if tried
        else "off (`local_models = false`), so search is by words and links."
    )


def _home(settings: Settings) -> str:
    home = settings.home
    files = [path for path in home.rglob("*") if path.is_file()]
    size = f"{sum(path.stat().st_size for path in files) / 1e6:,.1f} MB"
    advice = "Asking and adding need to write there: change its permissions, or choose another with --home."
    try:
        home.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        raise StorageError(f"{home} ({size}) is read-only ({error.strerror}). {advice}") from error
    for path in (*home.glob("*.db"), *home.glob("libraries"), *home.glob("libraries/*.db")):
        if not os.access(path, os.W_OK):
            raise StorageError(f"{path} is read-only. {advice}")
    return f"{home} can be written to, and takes {size}."


def _library(settings: Settings) -> str:
    settings = settings.but(library=current_name(settings.home, settings.library))
    if settings.library != Settings.model_fields["library"].default and library_names(settings.home):
        require_library(settings.home, settings.library)
    if settings.library not in library_names(settings.home):
        return f"'{settings.library}' is empty. `sourcebook add PATH` fills it."
    with closing(Library(settings)) as library:
        if problems := library.check():
            raise StorageError(" ".join(problems))
        documents, unread = library.count(), len(library.unread())
    if not documents:
        return f"'{settings.library}' is empty. `sourcebook add PATH` fills it."
    more = f", and {unread:,} files or pages that could not be read (see `sourcebook docs`)" if unread else ""
    return f"'{settings.library}' is sound, with {counted(documents, 'document')}{more}."


def _threads(settings: Settings) -> str:
    with closing(HomeSaver(settings.home)) as saver, saver.cursor() as cursor:
        if (verdict := cursor.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
            raise StorageError(f"{saver.path} is damaged ({verdict}). Restore it, or move it away.")
    return f"{saver.path} is sound."


async def _tools(settings: Settings) -> str:
    warnings: list[str] = []
    skills = load_skills(settings.skills_dir, warnings.append)
    async with Toolbox(settings) as toolbox:
        if toolbox.problems:
            raise SourcebookError(" ".join(toolbox.problems))
        found = f"{counted(len(toolbox.descriptions), 'tool')} and {counted(len(skills), 'skill')}."
    return " ".join([found, *warnings])
