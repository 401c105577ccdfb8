"""Routes for the home's libraries."""

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool

from ...errors import BusyError
from ...library.home import create_library, current_name, delete_library, rename_library
from ...settings import LibraryName
from .replies import JsonReply
from .schemas import NamedLibrary
from .workspace import Here, Workspace

router = APIRouter(tags=["Libraries"])


@router.get("/libraries")
def list_libraries(here: Here) -> JsonReply:
    """The names of the home's libraries, and the one that requests use unless they name another."""
    return JsonReply({"libraries": here.library_names(), "default": here.library_name(None)})


@router.post("/libraries", status_code=204)
def create_a_library(here: Here, body: NamedLibrary) -> None:
    """Create an empty library."""
    create_library(here.settings.home, body.name)


@router.patch("/libraries/{library}", status_code=204)
async def rename_a_library(here: Here, library: LibraryName, body: NamedLibrary) -> None:
    """Give it a new `name`. Its reports follow, and the old name works until another library takes it."""
    await _close(here, library)
    await run_in_threadpool(rename_library, here.settings.home, library, body.name)


@router.delete("/libraries/{library}", status_code=204)
async def delete_a_library(here: Here, library: LibraryName) -> None:
    """Erase its index and its uploads. Its reports keep their quotes."""
    await _close(here, library)
    await run_in_threadpool(delete_library, here.settings.home, library)


async def _close(here: Workspace, library: str) -> None:
    home = here.settings.home
    for run in await here.runner.runs():
        if run["status"] in ("running", "queued") and current_name(home, run["library"] or "") == library:
            raise BusyError(f"A question is using '{library}'. Wait for it to end, or stop it first.")
    here.close_libraries()
