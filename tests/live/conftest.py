import json
import os
import pty
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest


class User:
    def __init__(self, folder, temporary):
        self.folder = folder
        self.registry = Path(temporary, f"mountproof-{os.geteuid()}")
        self.options = {"cwd": folder, "env": {**os.environ, "TMPDIR": temporary}}

    def argv(self, *arguments):
        return [sys.executable, "-m", "mountproof", *map(str, arguments)]

    def __call__(self, *arguments, status=0, stdin=""):
        done = subprocess.run(
            self.argv(*arguments), input=stdin, capture_output=True, text=True, timeout=300, **self.options
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    def on_a_terminal(self, *arguments, typing, after):
        ours, theirs = pty.openpty()
        with subprocess.Popen(self.argv(*arguments), stdin=theirs, stdout=theirs, **self.options) as process:
            screen, deadline = b"", time.monotonic() + 120
            while process.poll() is None or select.select([ours], [], [], 0)[0]:
                screen += os.read(ours, 4096) if select.select([ours], [], [], 0.1)[0] else b""
                if time.monotonic() > deadline:
                    process.kill()
                if typing and after in screen:
                    typing = typing[os.write(ours, typing) :]
        os.close(ours)
        os.close(theirs)
        return screen.decode()

    def case(self, out):
        (case,) = json.loads((self.folder / out / "results.json").read_text())["cases"]
        return case


@pytest.fixture
def user(tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:  # short enough for a socket
        user = User(tmp_path, temporary)
        yield user
        for entry in list(user.registry.glob("*")):
            user("down", "--cluster", entry.name, status=None)
