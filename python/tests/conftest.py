"""These tests are of the installed package. examples/live runs them on a wheel, with no Go on PATH."""

from __future__ import annotations

from pathlib import Path

import pytest

pytest_plugins = ["pytester"]

TEAM = """
import os, sys
from fumble import tap

brief = {"task": "Café tracker", "budget": 4200}
lossy = "LOSSY" in os.environ and int(os.environ["FUMBLE_TRIAL"]) % int(os.environ["LOSSY"]) == 0
got = tap.handoff("planner", "builder", {"task": brief["task"]} if lossy else brief, sent=brief)
assert got["task"] == "Café tracker"
if "budget" in got:
    tap.output("builder", "Done.")
else:
    tap.notice("builder", "I have no figure.", item="budget")
print(got is brief)
"""

CONFIG = """
workflow: {command: python team.py}
items:
  budget: {match: ["$4,200"], noticed: no figure}
edges:
  planner->builder: {requires: [budget]}
"""


@pytest.fixture
def team(tmp_path: Path) -> Path:
    """A tapped workflow, which loses the budget in every $LOSSY-th trial, and a table of handoffs."""
    folder = tmp_path / "a team"
    folder.mkdir()
    (folder / "team.py").write_text(TEAM, encoding="utf-8")
    (folder / "fumble.yaml").write_text(CONFIG)
    (folder / "log.csv").write_text(
        "trial,from,to,message\n1,planner,builder,$4200\n2,planner,builder,Build it\n"
    )
    return folder
