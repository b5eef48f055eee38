"""fumble's commands as functions. The binary checks every flag and works out every figure."""

from __future__ import annotations

import csv
import io
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Union

from fumble._binary import Ended, Error, UsageError, call

if TYPE_CHECKING:
    import pandas

__all__ = ["Error", "Run", "UsageError", "audit", "open_run", "profile"]

StrPath = Union[str, "os.PathLike[str]"]
Flag = Union[StrPath, float, bool, Sequence[StrPath], None]
Rows = Literal["edges", "items", "handoffs", "trials", "arms"]
Verdict = Literal["pass", "fail", "inconclusive", "unmeasured"]


def profile(config: StrPath | None = None, *, cwd: StrPath = ".", **flags: Flag) -> Run:
    """Run `fumble profile`. Each keyword is a flag: ``max_loss="5%"``, ``stop_early=True``, ``edge=["a->b"]``.

    Relative paths start at ``cwd``. A gate that does not pass is a verdict, and raises nothing.
    """
    here = Path(cwd).absolute()
    report = _report(["profile", *_words({"config": config, **flags})], here)
    dirs = _dirs(report, here)
    return Run(report, dirs, here, ["report", *map(str, dirs)], None)


def audit(*traces: StrPath, cwd: StrPath = ".", **flags: Flag) -> Run:
    """Run `fumble audit` on files or folders of traces, with flags as for `profile`."""
    return _score("audit", traces, Path(cwd).absolute(), flags)


def open_run(*dirs: StrPath, cwd: StrPath = ".", **flags: Flag) -> Run:
    """Run `fumble report` on a stored run, its shards, or with none named the latest. It calls no agent."""
    return _score("report", dirs, Path(cwd).absolute(), flags)


@dataclass(frozen=True, repr=False)
class Run:
    """A scored run or audit."""

    report: dict[str, Any]
    """The JSON report."""
    dirs: list[Path]
    """Where the run is stored: one folder, one for each shard, or none for an audit."""
    _cwd: Path = field(compare=False)
    _rescore: list[str] = field(compare=False)
    _config: Flag = field(compare=False)

    @property
    def verdict(self) -> Verdict | None:
        """The worst of the gates and the baseline, or None if there was neither."""
        return self.report.get("verdict") or None

    def rows(self, rows: Rows = "edges") -> list[dict[str, str]]:
        """The CSV report's rows, as text."""
        return list(csv.DictReader(self._csv(rows)))

    def frame(self, rows: Rows = "edges") -> pandas.DataFrame:
        """The same rows with their types. This alone needs pandas."""
        import pandas

        # A case or an agent may be named "None" or "NA".
        return pandas.read_csv(self._csv(rows), keep_default_na=False, na_values=[""])

    def show(self, **flags: Flag) -> str:
        """The text of `fumble show`, as in ``show(lost=True, limit=1)``. It is empty if nothing is picked."""
        if not self.dirs:
            raise UsageError("an audit stores no run to show; rows('handoffs') names each handoff's trace")
        ended = self._again(["show", *map(str, self.dirs), *_words({"config": self._config, **flags})])
        if ended.code:
            raise ended.error()
        return ended.stdout

    def __repr__(self) -> str:
        return f"<fumble.Run {' '.join(map(str, self.dirs)) or 'of an audit'}: {self.verdict or 'no gate'}>"

    def _csv(self, rows: Rows) -> io.StringIO:
        ended = self._again([*self._rescore, "--format=csv", f"--rows={rows}"])
        return io.StringIO(_output(ended), newline="")

    def _again(self, args: list[str]) -> Ended:
        # The first call has given the warnings, and written the step summary.
        return call(args, self._cwd, env={"GITHUB_STEP_SUMMARY": ""}, quiet=True)


def _score(verb: str, paths: Sequence[StrPath], cwd: Path, flags: Mapping[str, Flag]) -> Run:
    inputs = [cwd / path for path in paths]
    report = _report([verb, *map(str, inputs), *_words(flags)], cwd)
    dirs = _dirs(report, cwd)
    # To read rows must not write files or send spans again, nor pick up a later run.
    scoring = {
        name: value for name, value in flags.items() if not name.startswith(("output", "rows", "otel"))
    }
    return Run(report, dirs, cwd, [verb, *map(str, dirs or inputs), *_words(scoring)], flags.get("config"))


def _report(args: list[str], cwd: Path) -> dict[str, Any]:
    ended = call([*args, "--format=json"], cwd)
    report: dict[str, Any] = json.loads(_output(ended))
    if ended.code == 4 and report.get("verdict") != "unmeasured":  # such as a full disk
        raise ended.error()
    return report


def _output(ended: Ended) -> str:
    if ended.code not in (0, 1, 3, 4) or not ended.stdout:
        raise ended.error()
    return ended.stdout


def _dirs(report: dict[str, Any], cwd: Path) -> list[Path]:
    return [cwd / run["dir"] for run in report.get("runs") or [] if run.get("dir")]


def _words(flags: Mapping[str, Flag]) -> list[str]:
    if "format" in flags:
        raise UsageError("format is no keyword here; name a file, as in output='report.html'")
    words = []
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        for one in value if isinstance(value, Sequence) and not isinstance(value, str) else [value]:
            if one is True:
                words.append(flag)
            elif one is not None and one is not False:
                words.append(f"{flag}={os.fspath(one) if isinstance(one, os.PathLike) else one}")
    return words
