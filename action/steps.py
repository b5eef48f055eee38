"""The steps of action.yml. They pass their results on in one folder, whose kept/ becomes the artifact."""

from __future__ import annotations

import json
import os
import re
import shlex
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

import github_api

COMMENT_LIMIT = 65_536
NO_BASELINE = "Not compared: the base branch has no run yet. A push to it keeps one."
# From best to worst, each with its exit status and what the comment says.
VERDICTS = {
    "ungated": (0, "no gate is set, so nothing could fail"),
    "pass": (0, "the gate passed"),
    "inconclusive": (3, "the gate is inconclusive"),
    "unmeasured": (4, "the gate could not measure"),
    "fail": (1, "the gate failed"),
    "error": (2, "the gate did not run to its end"),
}
# With these files a workflow could steer the later steps, one of which has the token.
RUNNER_FILES = ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY")


def prepare(name: str) -> int:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        annotate("error", "name takes up to 100 letters, digits, dots, hyphens and underscores")
        return 2
    if os.environ["GITHUB_EVENT_NAME"] == "pull_request_target":
        annotate("error", "pull_request_target would give a fork's code your model key; use pull_request")
        return 2
    pull = pull_request()
    if pull and (pull["head"]["repo"] or {}).get("id") != pull["base"]["repo"]["id"]:
        text = "The gate did not run: a pull request from a fork has no model key, and a read-only token."
        annotate("warning", text)
        append("GITHUB_STEP_SUMMARY", f"# fumble `{name}`\n\n{text}")
        append("GITHUB_OUTPUT", "verdict=skipped")
        return 0
    folder = Path(tempfile.mkdtemp(prefix="fumble-", dir=os.environ["RUNNER_TEMP"]))
    (folder / "kept").mkdir()
    append("GITHUB_OUTPUT", f"folder={folder}")
    if pull:
        try:
            commit = github_api.fetch_artifact(
                f"fumble-baseline-{name}", pull["base"]["ref"], folder / "base"
            )
            note = f"The base branch's run is from {commit}." if commit else NO_BASELINE
        except github_api.FAILURES as error:
            annotate(
                "warning", f"cannot fetch the base branch's run ({error}); the token needs actions: read"
            )
            note = "Not compared: the base branch's run could not be fetched. The log says why."
        write(folder / "baseline.md", note)
    return 0


def gate(name: str) -> int:
    from fumble._binary import Ended, call  # installed after the first step

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(os.environ["FUMBLE_ACTION_FOLDER"])
    run, base = folder / "kept" / "run", folder / "base" / "run"

    def fumble(*args: str) -> Ended:
        return call([*args, "--format=json"], Path.cwd(), env=dict.fromkeys(RUNNER_FILES, ""))

    try:
        args = shlex.split(os.environ["FUMBLE_ACTION_ARGS"])
    except ValueError as error:
        ended = Ended(2, "", f"fumble: cannot read args: {error}")
        annotate("error", ended.stderr)
    else:
        outputs = [
            f"--output={folder / file}" for file in ("kept/report.html", "kept/report.json", "report.md")
        ]
        ended = fumble("profile", *args, f"--run-dir={run}", *outputs)
    verdict = {1: "fail", 3: "inconclusive", 4: "unmeasured"}.get(ended.code, "error")
    if ended.code == 0 and read(folder / "kept" / "report.json"):
        verdict = json.loads(ended.stdout).get("verdict") or "ungated"
    measured = verdict not in ("unmeasured", "error")
    if not measured:
        write(folder / "baseline.md", "")
        write(folder / "problem.md", quoted(str(ended.error())))
    elif base.is_dir():
        compared = fumble("compare", str(base), str(run), f"--output={folder / 'comparison.md'}")
        if outcome := {0: "pass", 1: "fail", 3: "inconclusive"}.get(compared.code):
            verdict = max(verdict, outcome, key=list(VERDICTS).index)
        else:
            why = quoted(str(compared.error()))
            write(
                folder / "baseline.md",
                f"Not compared with the base branch, which does not block the gate:\n\n{why}",
            )
            write(folder / "comparison.md", "")

    write(folder / "verdict", verdict)
    append("GITHUB_OUTPUT", f"verdict={verdict}")
    if any((folder / "kept").iterdir()):
        pushed = os.environ["GITHUB_EVENT_NAME"] == "push" and os.environ["GITHUB_REF_TYPE"] == "branch"
        append("GITHUB_OUTPUT", f"artifact=fumble-{'baseline' if pushed and measured else 'report'}-{name}")
    code, meaning = VERDICTS[verdict]
    annotate("error" if code else "notice" if verdict == "pass" else "warning", f"{name}: {meaning}")
    return code


def comment(name: str) -> int:
    marker, pull = f"<!-- fumble gate: {name} -->", pull_request()
    body = compose(marker, name, pull["head"]["sha"] if pull else os.environ["GITHUB_SHA"])
    append("GITHUB_STEP_SUMMARY", body)
    if pull:
        try:
            github_api.put_comment(pull["number"], marker, body)
        except github_api.FAILURES as error:
            advice = "the token needs pull-requests: write. The job's summary has the report"
            annotate("warning", f"cannot write the comment ({error}); {advice}")
    return 0


def compose(marker: str, name: str, commit: str) -> str:
    """The verdict and the links come first, and the reports share the room that is left."""
    folder = Path(os.environ["FUMBLE_ACTION_FOLDER"])
    verdict = read(folder / "verdict") or "error"  # the install failed
    job = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
    links = f"For {commit}. [Log]({job})."
    if artifact := os.environ["FUMBLE_ACTION_ARTIFACT_URL"]:
        links += f" [HTML report and run]({artifact})."
    blocks = [f"{marker}\n# fumble `{name}`: {VERDICTS[verdict][1]}", links]
    files = (
        ["problem.md"] if verdict == "error" else ["problem.md", "baseline.md", "comparison.md", "report.md"]
    )
    # Without the runner's folder, escaped or not, a report's commands work in the unpacked artifact.
    prefix = "".join(r"\\?" + re.escape(char) for char in f"{folder}{os.sep}") + r"(?:kept[\\/]+)?"
    for file in files:
        text = re.sub(prefix, "", read(folder / file))
        room = COMMENT_LIMIT - len("\n\n".join([*blocks, ""]).encode())
        blocks += filter(None, [fit(text, room if file == "report.md" else room // 3)])
    return "\n\n".join(blocks)


def fit(text: str, room: int) -> str:
    """Cuts between lines, since a cut within one could undo an escape. Room is in bytes, the strictest count."""
    data, note = text.rstrip().encode(), b"\n\nThis is cut short, to fit a comment."
    if len(data) > room:
        data = data[: room - len(note)].rpartition(b"\n")[0] + note
    return data.decode()


def quoted(text: str) -> str:
    """An indented block has no markup, no mentions, and no fence that the text could close."""
    return "\n".join("    " + line for line in text.splitlines())


def pull_request() -> Any:
    return json.loads(read(Path(os.environ["GITHUB_EVENT_PATH"]))).get("pull_request")


def annotate(level: str, text: str) -> None:
    print(f"::{level} title=fumble::" + " ".join(text.replace("%", "%25").splitlines()))


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        print(text, file=file)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""


def write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    step = {"prepare": prepare, "gate": gate, "comment": comment}[sys.argv[1]]
    sys.exit(step(os.environ["FUMBLE_ACTION_NAME"]))
