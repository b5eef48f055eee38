from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

import pytest

GATES = """
def test_passes(fumble):
    assert fumble.profile(max_loss=0, trials=2).report["trials"]["observed"] == 2

def test_fails(fumble, monkeypatch):
    monkeypatch.setenv("LOSSY", "2")
    fumble.profile("../fumble.yaml", max_loss=0, trials=2)

def test_inconclusive(fumble):
    fumble.profile(max_loss="1%", trials=2)

def test_unmeasured(fumble, monkeypatch):
    monkeypatch.setenv("LOSSY", "oops")
    fumble.profile(max_loss=0, trials=2)

def test_ungated(fumble):
    fumble.profile(trials=2)

def test_regresses(fumble, monkeypatch):
    base = fumble.profile(max_loss=0, trials=10, no_inject=True)
    monkeypatch.setenv("LOSSY", "1")
    fumble.profile(baseline=base.dirs[0], trials=10, no_inject=True)

def test_audit(fumble):
    fumble.audit("../log.csv", max_loss=0)
"""


def test_only_a_passed_gate_passes_under_xdist_from_another_folder(
    team: Path, pytester: pytest.Pytester
) -> None:
    (team / "tests").mkdir()
    (team / "tests" / "test_gates.py").write_text(GATES)
    pytester.runpytest_subprocess(team, "-n2", "--junitxml=out.xml").assert_outcomes(passed=1, failed=6)
    cases = ElementTree.parse(pytester.path / "out.xml").iter("testcase")
    said = {case.get("name"): case.findtext("failure", "") for case in cases}
    for name, texts in {
        "test_fails": ["verdict is fail", "planner->builder", " tracker", "4200"],
        "test_inconclusive": ["verdict is inconclusive", "planner->builder"],
        "test_unmeasured": ["verdict is unmeasured", "ValueError"],
        "test_ungated": ["there is no gate"],
        "test_regresses": ["against the baseline: regression", " tracker"],
        "test_audit": ["planner->builder lost budget in", "log.csv"],
    }.items():
        for text in texts:
            assert text in said[name]
