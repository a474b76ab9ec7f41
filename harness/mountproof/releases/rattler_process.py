"""Runs rattler's asynchronous work in a process of its own.

rattler's threads may still be inside Python when a call has returned, and an interpreter that shuts down just then
crashes. A process can also be ended at once, where a thread would hold up Ctrl-C until its download is over.
"""

import asyncio
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, NoReturn

from mountproof.errors import HarnessError


def call_in_subprocess(module: str, *arguments: str, timeout: float) -> Any:
    """Run a module that calls `serve_call`, and return its result.

    A failure is a `HarnessError` with only its cause.
    """
    # With -P, nothing is imported from the folder that the user happens to be in.
    command = [sys.executable, "-P", "-m", module, *arguments]
    lifeline, ours = os.pipe()
    try:
        done = subprocess.run(
            command, stdin=lifeline, capture_output=True, text=True, errors="replace", timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise HarnessError(f"no answer in {timeout} s") from None
    finally:
        os.close(lifeline)
        os.close(ours)
    if done.returncode != 0:
        raise HarnessError(" ".join(done.stderr.split()) or f"the query ended with status {done.returncode}")
    return json.loads(done.stdout)


def serve_call(work: Callable[..., Coroutine[Any, Any, object]]) -> NoReturn:
    """Run `work` with the arguments of this process, print its result as JSON, and exit.

    The process also exits when its parent ends, so that it never writes into the folder of a later run.
    """
    threading.Thread(target=_end_with_stdin, daemon=True).start()
    try:
        print(json.dumps(asyncio.run(work(*sys.argv[1:]))), flush=True)
    except BaseException as error:  # rattler's exceptions have no common base.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)


def _end_with_stdin() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
