from __future__ import annotations

import os
import threading
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from mock_github import BOT, TOKEN, GitHub

GATE = "--max-loss 0 --trials 2 --no-inject"
MARKER = "<!-- fumble gate: handoffs -->"


@pytest.fixture
def github(team: Path, tmp_path: Path) -> Iterator[GitHub]:
    with GitHub(tmp_path, team) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def test_the_first_comment_and_an_update(github: GitHub, monkeypatch: pytest.MonkeyPatch) -> None:
    for _ in range(120):
        github.add_comment("someone", MARKER)
    github.add_comment(BOT, f"Another bot's comment quotes {MARKER}")
    job = github.job(GATE)
    assert (job.code, job.verdict, len(github.comments)) == (0, "pass", 122)
    ours = github.comments[-1]
    for text in ("the gate passed", "has no run yet", "planner->builder", "abc1234", "/artifacts/0"):
        assert text in ours["body"]
    assert job.summary.strip() == ours["body"]
    assert github.artifacts[0]["name"] == "fumble-report-handoffs"
    assert "report.html" in zipfile.ZipFile(github.temp / "0.zip").namelist()

    monkeypatch.setenv("LOSSY", "2")
    job = github.job(GATE)
    assert (job.code, job.verdict, len(github.comments)) == (1, "fail", 122)
    assert "the gate failed" in ours["body"] and str(github.temp) not in ours["body"]

    job = github.job("--trials 1", name="handoffs-2")
    assert (job.code, job.verdict, len(github.comments)) == (0, "ungated", 123)
    assert "the gate failed" in ours["body"] and "no gate is set" in github.comments[-1]["body"]


@pytest.mark.parametrize(
    ("lossy", "code", "verdict"), [("9", 0, "pass"), ("1", 1, "fail"), ("x", 4, "unmeasured")]
)
def test_a_refused_token_changes_no_result(
    github: GitHub, monkeypatch: pytest.MonkeyPatch, lossy: str, code: int, verdict: str
) -> None:
    monkeypatch.setenv("LOSSY", lossy)
    job = github.job(GATE, token="refused")
    assert (job.code, job.verdict, github.comments) == (code, verdict, [])
    assert "pull-requests: write" in job.log and "actions: read" in job.log
    assert MARKER in job.summary


def test_a_fork_runs_nothing(github: GitHub) -> None:
    job = github.job(GATE, head=8, install="exit 9")
    assert (job.code, job.verdict, github.requests, github.artifacts) == (0, "skipped", [], [])
    assert "did not run" in job.summary and "::warning" in job.log
    assert (github.job(GATE, event="pull_request_target").code, github.requests) == (2, [])


def test_a_baseline(github: GitHub, monkeypatch: pytest.MonkeyPatch) -> None:
    args = "--trials 10 --no-inject"
    assert github.job(args, event="push").code == 0
    assert (github.artifacts[0]["name"], github.requests) == ("fumble-baseline-handoffs", [])
    # None of these later ones is the base branch's run.
    monkeypatch.setenv("LOSSY", "x")
    assert github.job("--trials 1", event="push").code == 4
    github.add_artifact("fumble-baseline-handoffs", str(github.workspace), "main", repo=8)
    github.add_artifact("fumble-baseline-handoffs", str(github.workspace), "main")
    github.artifacts[-1]["expired"] = True
    for _ in range(100):
        github.add_artifact("fumble-baseline-handoffs", str(github.workspace), "another")

    monkeypatch.setenv("LOSSY", "1")
    job = github.job(args)
    assert (job.code, job.verdict) == (1, "fail")
    assert "from c0ffee0" in github.comments[0]["body"] and "regression" in github.comments[0]["body"]
    assert str(github.temp) not in github.comments[0]["body"].replace("\\", "")

    monkeypatch.delenv("LOSSY")
    assert github.job(args).verdict == "pass"
    assert github.job("--max-loss 1% --trials 2").verdict == "inconclusive"
    config = github.workspace / "fumble.yaml"
    config.write_text(config.read_text().replace("$4,200", "tracker"))
    job = github.job(GATE)
    assert (job.code, job.verdict) == (0, "pass")
    assert "does not block the gate" in github.comments[0]["body"]


def test_a_long_report_fits_and_its_text_stays_text(github: GitHub) -> None:
    (github.workspace / "team.py").write_text(
        "from fumble import tap\n"
        "for i in range(500): tap.handoff('planner', f'@octocat <img> {i} ' + 'é' * 60, 'Build it')"
    )
    config = github.workspace / "fumble.yaml"
    config.write_text(config.read_text().replace("planner->builder", "planner->*"))
    assert github.job("--max-loss 0 --trials 1 --no-inject").verdict == "fail"
    body = github.comments[0]["body"]
    assert 60_000 < len(body.encode()) <= 65_536 and "cut short" in body
    assert "octocat" in body and "@octocat" not in body and "<img" not in body


def test_the_workflow_gets_no_token_and_no_shell_reads_an_input(github: GitHub) -> None:
    (github.workspace / "team.py").write_text(
        "import os; open('../env', 'w').write(repr(dict(os.environ)))\n"
        + (github.workspace / "team.py").read_text()
    )
    team, github.workspace = github.workspace, github.workspace.parent
    assert github.job(GATE, **{"working-directory": team.name}).verdict == "pass"  # type: ignore[arg-type]
    seen = (team.parent / "env").read_text()
    assert TOKEN not in seen and "'GITHUB_OUTPUT': ''" in seen

    job = github.job("--config '$(touch ran)\n@octocat'")
    assert (job.code, job.verdict, (team.parent / "ran").exists()) == (2, "error", False)
    mentions = [line for line in github.comments[0]["body"].splitlines() if "@octocat" in line]
    assert mentions and all(line.startswith("    ") for line in mentions)
    assert github.job("--config 'unclosed").code == github.job(GATE, name="a --> b").code == 2


def test_a_failed_install_replaces_an_earlier_pass(github: GitHub) -> None:
    github.add_comment(BOT, MARKER + " passed")
    assert github.job(GATE, install="exit 9").code == 9
    assert "did not run" in github.comments[0]["body"]


@pytest.mark.skipif(
    "FUMBLE_TEST_INSTALL" not in os.environ, reason="it installs over this environment's fumble"
)
def test_the_install_step(github: GitHub) -> None:
    job = github.job("--example pipeline --trials 20 --max-loss 90%", install="real")
    assert (job.code, job.verdict, len(github.comments)) == (0, "pass", 1), job.log
