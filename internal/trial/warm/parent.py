"""The process that warm trials are forks of. Its arguments are those of the workflow's command.

It starts bare. The first trial says what it imports and which variables it sets, and before the next fork
the parent does the same, but for the user's own modules. If that leaves anything for trials to share,
or a later trial would not have done the same, it answers that they must start cold.

A request is one byte on descriptor 3, with three descriptors: a line for JSON, stdout and stderr.
"""

from __future__ import annotations

import sys

if sys.path[0] == "":
    del sys.path[0]

import atexit
import builtins
import gc
import glob
import importlib
import io
import json
import os
import pathlib
import random
import runpy
import select
import signal
import site
import socket
import sysconfig
import threading
import time
import traceback
import types
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from typing import Any, NoReturn

# The first trial has done most of its importing once it has imported nothing for this many seconds.
QUIET = 1.0
# No trial has this address. It stands for a trial's own, and for its FUMBLE_WORKDIR.
MARK = os.environ["FUMBLE_URL"]
FOLDER = os.getcwd()
ARGUMENTS = sys.argv[1:]
INSTALLED = tuple(
    os.path.join(path, "")
    for path in [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
)


class Cold(BaseException):
    """Says why trials cannot be forks. Libraries that catch Exception around an import let it pass."""


def own_packages() -> set[str]:
    """Returns the user's packages that lie among the installed ones: the one that is run, and any from a folder."""
    names = {ARGUMENTS[1].partition(".")[0]} if ARGUMENTS[0] == "-m" else set()
    for root in INSTALLED:
        for origin in glob.glob(glob.escape(root) + "*.dist-info/direct_url.json"):
            if "dir_info" in json.loads(pathlib.Path(origin).read_bytes()):
                files = pathlib.Path(origin).with_name("RECORD").read_text("utf-8").splitlines()
                names |= {file.partition("/")[0].partition(".")[0] for file in files}
    return names


class Finder:
    """Sees each import before Python's own finders do."""

    own = own_packages()
    # In a trial, this is where to report. The parent has none, and refuses the user's modules.
    reports: int | None = None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return None
        places = [spec.origin or ""] if spec.has_location else spec.submodule_search_locations or []
        if all(place.startswith(INSTALLED) for place in places) and name.partition(".")[0] not in self.own:
            self.report("import", name, "")
        elif self.reports is None:
            raise Cold(f"a library imports the workflow's own module {name}")
        return spec

    def report(self, *event: str) -> None:
        if self.reports is not None:
            os.write(self.reports, json.dumps(event).encode() + b"\n")


class Imports:
    """What the parent has imported, and under which variables."""

    def __init__(self) -> None:
        self.due: list[list[str]] = []
        self.settings: dict[str, str] = {}
        self.allowed: set[tuple[str, str]] = set()
        # The packages that the workflow itself asked for, and the temporary files that imports made.
        self.used: set[str] = set()
        self.made: list[str] = []
        self.looked_up: set[str] = set()
        self.generators: list[Any] = []
        self.keeps_folder = False

    def learn(self, kind: str, name: str, value: str, first: bool) -> None:
        if kind == "set" and not first and name in self.looked_up and (name, value) not in self.allowed:
            raise Cold(f"a library reads {name} on import, and trials set it differently")
        if kind == "set" and first:
            self.allowed.add((name, value))
        if first:
            self.due.append([kind, name, value])

    def assumptions(self) -> set[tuple[str, str]]:
        """Returns what a fork has as if it had done it, and so must be seen to do."""
        read = self.looked_up.intersection(self.settings)
        return {("set", name) for name in read} | {("use", name) for name in self.used if name in sys.modules}

    def catch_up(self) -> None:
        events = [["set", *setting] for setting in self.settings.items()] + self.due
        if all(kind == "set" or name in sys.modules and kind == "import" for kind, name, _ in events):
            return
        files, self.due = open_files(), []
        before: dict[str, str | None] = {}
        for kind, name, value in events:
            if kind == "set":
                before.setdefault(name, os.environ.get(name))
                os.environ[name] = self.settings[name] = value
            elif kind == "use":
                self.used.add(name)
            elif name not in sys.modules:
                self.load(name, files)
        for name, was in before.items():  # each trial sets them for itself
            os.environ.pop(name, None) if was is None else os.environ.update({name: was})
        self.search_heap()

    def load(self, name: str, files: set[str]) -> None:
        environ, looked_up = type(os.environ), self.looked_up

        class Watched(environ):  # type: ignore[misc, valid-type]
            def __getitem__(self, variable: str) -> Any:
                looked_up.add(variable)
                return super().__getitem__(variable)

        os.environ.__class__ = Watched
        try:
            __import__(name)
        except (Exception, SystemExit):  # noqa: BLE001, S110 - a trial that needs it meets the same error
            pass
        finally:
            os.environ.__class__ = environ
        if len(sys._current_frames()) > 1:
            raise Cold(f"importing {name} starts a thread")
        if open_files() - files:
            raise Cold(f"importing {name} opens a socket or a file")
        if any(map(os.path.exists, self.made)):
            raise Cold(f"importing {name} makes a temporary file or folder")

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("tempfile.mkdtemp", "tempfile.mkstemp"):
            self.made.append(arguments[0])

    def search_heap(self) -> None:
        """Looks through what is new for a trial's address, the folder's path and random generators."""
        tracked = gc.get_objects()
        held = gc.get_referents(*tracked)
        held += gc.get_referents(*(x for x in held if type(x) in (dict, tuple) and not gc.is_tracked(x)))
        paths = (str(x) for x in tracked if issubclass(type(x), pathlib.PurePath))
        texts = {x for x in held if type(x) is str and "/" in x}.union(paths) - set(sys.path)
        address = MARK[MARK.index("/t/") :]
        if any(address in text and text is not MARK and text is not address for text in texts):
            raise Cold("a library reads its address on import")
        self.keeps_folder |= any(
            FOLDER in text.replace(sys.prefix, "") for text in texts if text is not FOLDER
        )
        kinds = (random.Random, getattr(sys.modules.get("numpy.random"), "BitGenerator", random.Random))
        self.generators += [x for x in tracked if issubclass(type(x), kinds)]
        del tracked, held
        gc.freeze()  # or each trial's collector would touch, and so copy, every page

    def reseed(self) -> None:
        for generator in self.generators:
            if isinstance(generator, random.Random):
                generator.seed()
            else:
                generator.state = type(generator)().state
        if "torch" in sys.modules:
            sys.modules["torch"].default_generator.seed()


def open_files() -> set[str]:
    return set(os.listdir("/dev/fd"))


def report_uses() -> None:
    """Has the workflow's own code say which packages it imports, since no finder sees those that are loaded."""
    seen = set(getattr(sys, "stdlib_module_names", ()))

    def reporting(load: Any) -> Any:
        def report_and_load(name: str, *more: Any, **options: Any) -> Any:
            package, caller = name.partition(".")[0], sys._getframe(1).f_code.co_filename
            if package not in seen and not caller.startswith((*INSTALLED, "<frozen")):
                seen.add(package)
                finder.report("use", package, "")
            return load(name, *more, **options)

        return report_and_load

    builtins.__import__ = reporting(builtins.__import__)
    importlib.import_module = reporting(importlib.import_module)


def is_importing_library() -> bool:
    codes = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(code.co_name == "<module>" and code.co_filename.startswith(INSTALLED) for code in codes)


def become_trial(request: dict[str, Any], reports: int) -> NoReturn:
    """Runs the workflow as Python would, in the fork."""
    os.chdir(request["dir"])
    variables = dict(variable.split("=", 1) for variable in request["env"])
    os.environ.update(variables)
    script = None if ARGUMENTS[0] == "-m" else os.path.abspath(ARGUMENTS[0])
    first = (
        [] if getattr(sys.flags, "safe_path", False) else [os.path.dirname(os.path.realpath(script or "x"))]
    )
    sys.path[:0] = first + [path for path in variables.get("PYTHONPATH", "").split(os.pathsep) if path]
    putenv = os.putenv

    def report_setting(name: Any, value: Any) -> None:
        common = (
            os.fsdecode(value)
            .replace(variables["FUMBLE_URL"], MARK)
            .replace(variables["FUMBLE_WORKDIR"], MARK)
        )
        if not is_importing_library():  # or the parent's own import sets it, for good
            finder.report("set", os.fsdecode(name), common)
        putenv(name, value)

    finder.reports, os.putenv = reports, report_setting
    report_uses()
    imports.reseed()
    gc.enable()
    sys.modules["__main__"] = types.ModuleType("__main__")
    inherited, status, main = set(sys.modules), 0, vars(sys.modules["__main__"])
    try:
        sys.argv = ARGUMENTS if script else ARGUMENTS[1:]
        if script:
            main.update(__file__=script, __builtins__=builtins)
            code = compile(pathlib.Path(script).read_bytes(), script, "exec", dont_inherit=True)
            exec(code, main)  # noqa: S102 - it is the workflow
        else:
            runpy._run_module_as_main(ARGUMENTS[1])  # type: ignore[attr-defined]  # as `python -m` does
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(end.code is not None)
        if end.code is not None and not isinstance(end.code, int):
            print(end.code, file=sys.stderr)
    except BaseException as error:  # noqa: BLE001 - as the interpreter does
        sys.excepthook(type(error), error, error.__traceback__)
        status = 1
    shut_down(main, inherited)
    os._exit(status & 0xFF)


def shut_down(main: dict[str, Any], inherited: set[str]) -> None:
    """Does what Python does on exit, but only to the trial's own objects. Freeing the parent's costs more than a trial."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    flush([x for x in gc.get_objects() if issubclass(type(x), io.IOBase)])
    main.clear()
    for name in set(sys.modules) - inherited:
        del sys.modules[name]
    gc.collect()
    flush([sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__])


def flush(files: list[Any]) -> None:
    for file in files:
        try:
            file.flush()
        except Exception:  # noqa: BLE001, S110 - it is closed, or is not for writing
            pass


class Trial:
    """A request, and then the fork that serves it."""

    def __init__(self, line: int, stdout: int, stderr: int) -> None:
        self.line, self.outputs = socket.socket(fileno=line), [stdout, stderr]
        with self.line.makefile("rb") as lines:
            self.request = json.loads(lines.readline())
        self.pid, self.reports, self.unread, self.cold = 0, -1, b"", ""
        self.unmet: set[tuple[str, str]] = set()

    def answer(self, **answer: object) -> None:
        try:
            self.line.sendall(json.dumps(answer).encode() + b"\n")
        except OSError:
            pass  # the trial has been given up

    def close(self) -> None:
        self.line.close()
        for descriptor in self.outputs + [self.reports] * (self.reports >= 0):
            os.close(descriptor)
        self.outputs, self.reports = [], -1


class Parent:
    """Serves requests until fumble closes descriptor 3."""

    def __init__(self) -> None:
        self.requests = socket.socket(fileno=3)
        self.requests.set_inheritable(False)
        self.woken, self.waker = socket.socketpair()
        self.waker.setblocking(False)
        signal.set_wakeup_fd(self.waker.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.waiting: list[Trial] = []
        self.running: list[Trial] = []
        self.first: Trial | None = None
        self.quiet_at, self.cold = 0.0, ""

    def serve(self) -> None:
        while True:
            pipes = [trial.reports for trial in self.running if trial.reports >= 0]
            watched = [self.requests.fileno(), self.woken.fileno(), *pipes]
            ready, _, _ = select.select(watched, [], [], QUIET / 4 if self.waiting else None)
            if self.woken.fileno() in ready:
                self.woken.recv(4096)
            if self.requests.fileno() in ready:
                _, descriptors, _, _ = socket.recv_fds(self.requests, 1, 3)
                if not descriptors:
                    return
                self.waiting.append(Trial(*descriptors))
            for trial in list(self.running):
                self.follow(trial)
            while self.waiting and (self.first not in self.running or time.monotonic() > self.quiet_at):
                self.start(self.waiting.pop(0))

    def follow(self, trial: Trial) -> None:
        ended, status = os.waitpid(trial.pid, os.WNOHANG)
        while trial.reports >= 0 and select.select([trial.reports], [], [], 0)[0]:
            if not (chunk := os.read(trial.reports, 1 << 16)):
                os.close(trial.reports)
                trial.reports = -1
            *events, trial.unread = (trial.unread + chunk).split(b"\n")
            for kind, name, value in map(json.loads, events):
                trial.unmet.discard((kind, name))
                try:
                    imports.learn(kind, name, value, first=trial is self.first)
                except Cold as why:
                    self.cold = trial.cold = str(why)
            if trial is self.first and self.quiet_at:
                self.quiet_at = time.monotonic() + QUIET
        if ended:
            for kind, name in trial.unmet:
                self.cold = trial.cold = f"only some trials {'import' if kind == 'use' else kind} {name}"
            trial.answer(status=status, cold=trial.cold)
            trial.close()
            self.running.remove(trial)

    def start(self, trial: Trial) -> None:
        try:
            if not self.cold:
                imports.catch_up()
        except Cold as why:
            self.cold = str(why)
        cold = self.cold
        if imports.keeps_folder and not os.path.samefile(trial.request["dir"], FOLDER):
            cold = cold or "a library notes the current folder on import, and trials run in copies of it"
        if cold:
            trial.answer(cold=cold)
            trial.close()
            return
        self.quiet_at = 0.0 if self.first else time.monotonic() + QUIET
        self.first = self.first or trial
        trial.unmet = imports.assumptions()
        trial.reports, reports = os.pipe()
        flush([sys.stdout, sys.stderr])
        trial.pid = os.fork()
        if trial.pid == 0:
            try:
                self.leave(trial)
                become_trial(trial.request, reports)
            except BaseException as error:  # noqa: BLE001 - a fork must never go on as the parent
                sys.__excepthook__(type(error), error, error.__traceback__)
            os._exit(1)
        for descriptor in [reports, *trial.outputs]:
            os.close(descriptor)
        trial.outputs = []
        self.running.append(trial)
        trial.answer(pid=trial.pid)

    def leave(self, trial: Trial) -> None:
        """Gives the fork its own process group and output, and nothing of the parent's."""
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for standard, descriptor in enumerate(trial.outputs, 1):
            os.dup2(descriptor, standard)
        for other in [trial, *self.waiting, *self.running, self.requests, self.woken, self.waker]:
            other.close()  # type: ignore[attr-defined]


finder, imports = Finder(), Imports()
sys.meta_path.insert(0, finder)
sys.addaudithook(imports.audit)
gc.disable()
Parent().serve()
