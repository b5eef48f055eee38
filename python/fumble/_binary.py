"""Finds and runs the binary that was installed with this package."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple


class Error(RuntimeError):
    """fumble gave no result. The text is its own message."""


class UsageError(Error):
    """A flag, the config or an input file is wrong."""


class Ended(NamedTuple):
    code: int
    stdout: str
    stderr: str

    def error(self) -> Error:
        _, found, message = ("\n" + self.stderr).rpartition("\nfumble: ")
        text = message.strip() if found else f"fumble ended with status {self.code}\n{self.stderr}".strip()
        return UsageError(text) if found and self.code == 2 else Error(text)


@cache
def find() -> Path:
    """PATH is not searched: the environment may not be active, and another version may be there."""
    name = "fumble.exe" if os.name == "nt" else "fumble"
    places = [Path(__file__).parents[1] / "bin" / name]  # `pip install --target` records the wrong place
    for installed in metadata.distributions(name="fumble"):
        places += [Path(file.locate()) for file in installed.files or [] if file.name == name]
    for place in places:
        if place.is_file():
            return place.resolve()
    raise Error("the fumble package has no binary with it; install it again with pip")


def environment() -> dict[str, str]:
    """Has `python` and `fumble` mean to a workflow what they would with this environment active."""
    path = os.get_exec_path()
    for folder in (str(find().parent), os.path.dirname(sys.executable)):
        # To move a folder such as /usr/bin forward would hide the user's other programs.
        if folder not in path or (sys.prefix != sys.base_prefix and folder != path[0]):
            path.insert(0, folder)
    python = os.environ.get("FUMBLE_PYTHON") or sys.executable
    return {**os.environ, "PATH": os.pathsep.join(path), "FUMBLE_PYTHON": python}


def call(args: Sequence[str], cwd: Path, *, env: Mapping[str, str] = {}, quiet: bool = False) -> Ended:
    """Runs the binary to its end. Its notes go to sys.stderr as they come, where a notebook shows them."""
    notes = []
    with tempfile.TemporaryFile() as stdout:
        with subprocess.Popen(
            [str(find()), *args],
            cwd=cwd,
            env={**environment(), **env},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                for line in process.stderr or ():
                    notes.append(line)
                    if not quiet:
                        print(line, end="", file=sys.stderr, flush=True)
            except BaseException:
                # On SIGTERM fumble kills its trials, and stores the run. On Windows this call would kill
                # fumble alone, and the console has sent it the Ctrl-C anyway.
                if os.name != "nt":
                    process.terminate()
                process.communicate()
                raise
        stdout.seek(0)
        return Ended(process.returncode, stdout.read().decode(errors="replace"), "".join(notes))
