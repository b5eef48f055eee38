from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from importlib import metadata
from pathlib import Path

import pytest

import fumble
from fumble import _binary


def test_the_package_and_the_binary_have_one_version() -> None:
    assert _binary.call(["--version"], Path.cwd()).stdout.split()[-1] == fumble.__version__


def test_the_licences_are_installed() -> None:
    files = {file.name: file for file in metadata.files("fumble") or []}
    assert "MIT" in files["LICENSE"].read_text()
    assert "github.com/spf13/cobra" in files["THIRD_PARTY_LICENSES"].read_text()


def test_outside_a_trial_the_tap_changes_nothing_and_loads_no_more(team: Path) -> None:
    script = "import team, sys; print(*sorted(name for name in sys.modules if 'fumble' in name))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=team) == b"True\nfumble fumble.tap\n"


def test_profile_rows_and_open_run(team: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LOSSY", "3")
    run = fumble.profile(
        cwd=team, trials=6, edge=["planner->builder"], output=Path("report.html"), guard=False
    )
    (edge,) = run.report["edges"]
    assert (run.verdict, edge["causes"], edge["detection"]["noticed"]) == (None, {"transit": 2}, 4)
    assert (team / "report.html").exists()
    assert [row["trial"] for row in run.rows("handoffs") if row["verdict"] == "missing"] == ["3", "6"]
    assert run.frame("trials")["lost"].sum() == 2
    assert "4200" in run.show(lost=True)

    latest = fumble.open_run(cwd=team, max_loss=0, output="again.json")
    (team / "again.json").unlink()
    fumble.profile(cwd=team, trials=1)
    assert (latest.verdict, latest.dirs) == ("fail", run.dirs)
    assert [(row["handoffs"], row["gate"]) for row in latest.rows()] == [("6", "fail")]
    assert not (team / "again.json").exists()


def test_audit(team: Path) -> None:
    run = fumble.audit("log.csv", cwd=team, max_loss=0)
    assert (run.verdict, run.dirs, run.frame()["loss_rate"].tolist()) == ("fail", [], [0.5])
    with pytest.raises(fumble.UsageError, match="stores no run"):
        run.show()


def test_a_usage_error_has_the_binary_s_message(team: Path) -> None:
    with pytest.raises(fumble.UsageError, match="^unknown flag: --trails"):
        fumble.profile(cwd=team, trails=5)
    with pytest.raises(fumble.UsageError, match="nowhere"):
        fumble.open_run("nowhere", cwd=team)


@pytest.mark.parametrize("chosen", ["", "/opt/python"])
def test_an_environment_that_is_not_active(team: Path, monkeypatch: pytest.MonkeyPatch, chosen: str) -> None:
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("FUMBLE_PYTHON", chosen)
    (team / "team.sh").write_text(
        """python -c 'import sys; print(sys.prefix)' > ../seen; echo "$FUMBLE_PYTHON" >> ../seen
        echo '$4,200' | fumble tap --edge planner:builder"""
    )
    config = team / "fumble.yaml"
    config.write_text(config.read_text().replace("python team.py", "sh team.sh"))
    assert fumble.profile(cwd=team, trials=1, no_inject=True, max_loss=0).verdict == "pass"
    assert (team.parent / "seen").read_text().splitlines() == [sys.prefix, chosen or sys.executable]


# A terminal signals the whole group, and an editor may signal Python alone.
@pytest.mark.parametrize("whole_group", [True, False])
def test_ctrl_c_leaves_no_trial(team: Path, whole_group: bool) -> None:
    (team / "team.py").write_text("import os, time; open(f'../{os.getpid()}.pid', 'w'); time.sleep(60)")
    script = "import fumble, signal; signal.signal(2, signal.default_int_handler); fumble.profile(trials=1)"
    with subprocess.Popen([sys.executable, "-c", script], cwd=team, start_new_session=True) as python:
        while not (started := list(team.parent.glob("*.pid"))):
            assert python.poll() is None
            time.sleep(0.05)
        (os.killpg if whole_group else os.kill)(python.pid, signal.SIGINT)
        assert python.wait(20) == -signal.SIGINT
    with pytest.raises(ProcessLookupError):
        os.kill(int(started[0].stem), 0)
