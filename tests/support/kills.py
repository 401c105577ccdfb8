"""Kill -9 a run in another process, at a moment counted in its own events."""

import json
import subprocess
import sys
import time

_RUN = """
import json, sys
from sourcebook import Sourcebook

home, method, argument, options = json.loads(sys.argv[1])
book = Sourcebook(home, local_models=False)
getattr(book, method)(argument, on_event=lambda event: print(event["type"], flush=True), **options)
"""


def kill_after(events, seconds, home, method, argument, **options):
    """Call a `Sourcebook` method, and kill it `seconds` after so many events. Returns when that was."""
    call = json.dumps([str(home), method, argument, options])
    with subprocess.Popen([sys.executable, "-P", "-c", _RUN, call], stdout=subprocess.PIPE) as process:
        for _ in range(events):
            assert process.stdout.readline(), "the run ended by itself"
        time.sleep(seconds)
        process.kill()
    return time.monotonic()


def repeated(requests):
    """The requests that were later sent again."""
    bodies = [request.body for request in requests]
    return [request for number, request in enumerate(requests, 1) if request.body in bodies[number:]]


def finished(book, thread_id, **settings):
    """The thread's result, wherever its process died."""
    runs = book.runs(thread_id)
    return (
        book.show(thread_id)
        if runs and runs[0]["status"] == "completed"
        else book.resume(thread_id, **settings)
    )
