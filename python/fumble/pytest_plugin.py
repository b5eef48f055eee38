"""The `fumble` fixture, whose calls fail the test unless their gate passes."""

from __future__ import annotations

import contextlib
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import fumble as api

if TYPE_CHECKING:
    from fumble._api import Flag, Run, StrPath


@pytest.fixture(name="fumble")
def fumble_fixture(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Gate:
    """Gates handoffs: `fumble.profile(max_loss="5%")` fails the test unless the gate passes."""
    return Gate(request.path.parent, tmp_path_factory)


class Gate:
    """The package's functions, with paths that start at the test's own folder."""

    def __init__(self, folder: Path, temporary: pytest.TempPathFactory) -> None:
        self._folder, self._temporary = folder, temporary

    def profile(self, config: StrPath | None = None, **flags: Flag) -> Run:
        __tracebackhide__ = True
        if not flags.get("resume"):  # which has its own folder and config
            flags["run_dir"] = flags.get("run_dir") or self._temporary.mktemp("fumble")
            config = config or (None if flags.get("example") else self._nearest_config())
        return _require_pass(api.profile(config, cwd=self._folder, **flags))

    def audit(self, *traces: StrPath, config: StrPath | None = None, **flags: Flag) -> Run:
        __tracebackhide__ = True
        return _require_pass(
            api.audit(*traces, cwd=self._folder, config=config or self._nearest_config(), **flags)
        )

    def _nearest_config(self) -> Path | None:
        # pytest's rootdir is no bound, since it can depend on where pytest was started.
        for folder in (self._folder, *self._folder.parents):
            if (folder / "fumble.yaml").exists():
                return folder / "fumble.yaml"
            if (folder / ".git").exists():
                break
        return None


def _require_pass(run: Run) -> Run:
    __tracebackhide__ = True
    if run.verdict != "pass":
        pytest.fail(_explain(run), pytrace=False)
    return run


def _explain(run: Run) -> str:
    if run.verdict is None:
        lines = [
            "fumble: there is no gate; give max_loss, min_detection or baseline, or set one in the config"
        ]
    else:
        lines = [f"fumble: the gate's verdict is {run.verdict}"]
    picks: list[dict[str, Any]] = []
    for part in (run.report, *(run.report.get("variants") or [])):
        variant = part.get("variant")
        for reason, edge, kinds in _findings(part):
            line = "  " + ": ".join(filter(None, [variant, edge, reason]))
            if line not in lines:  # the reference is among the variants too
                lines.append(line)
                picks += [{"variant": variant, "edge": edge, "kind": kind} for kind in kinds]
    if run.dirs:
        for pick in picks:
            with contextlib.suppress(api.Error):  # a run with no trial has nothing to show
                lines += filter(None, [run.show(limit=1, **pick).rstrip()])
        lines.append("For the whole report: " + shlex.join(["fumble", "report", *map(str, run.dirs)]))
    elif run.verdict == "fail":
        lines += _lost_in_audit(run)
    return "\n\n".join(lines)


def _findings(report: dict[str, Any]) -> list[tuple[str, str | None, list[str]]]:
    """What kept a report from passing: each reason, its edge, and the kinds of evidence for it."""
    found: list[tuple[str, str | None, list[str]]] = []
    if report.get("problem"):
        found.append((report["problem"], None, ["failed"]))
    for edge in report.get("edges") or []:
        gate = edge.get("gate")
        if gate and gate["verdict"] != "pass":
            kinds = ["lost"] if gate["verdict"] == "fail" else ["lost", "undecided"]
            if gate.get("min_detection") is not None:
                kinds.append("silent")
            found.append((f"{gate['verdict']}: {gate['reason']}", edge["edge"], kinds))
    baseline = report.get("baseline") or {}
    for edge in baseline.get("edges") or []:
        changes = [("loss", edge, "lost")]
        changes += [
            (f"detection of {it['item']}", it["detection"], "silent") for it in edge.get("items") or []
        ]
        for measure, change, kind in changes:
            if (change or {}).get("verdict") in ("regression", "inconclusive"):
                found.append((f"{measure} against the baseline: {change['verdict']}", edge["edge"], [kind]))
    if (success := (baseline.get("success") or {}).get("verdict")) in ("regression", "inconclusive"):
        found.append((f"success against the baseline: {success}", None, ["task-failed"]))
    return found


def _lost_in_audit(run: Run) -> list[str]:
    lines = []
    for row in [row for row in run.rows("handoffs") if row["verdict"] == "missing"][:3]:
        items = [name[5:] for name, value in row.items() if name.startswith("item_") and value == "missing"]
        lines.append(f"{row['edge']} lost {', '.join(items)} in {row['source']}")
    return lines
