"""GitHub on loopback: the part of its API that the Action calls, and a runner for action.yml's steps."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import yaml

ROOT = Path(__file__).parents[2]
TOKEN, BOT, REPO = "the-job-s-token", "github-actions[bot]", 7


@dataclass
class Job:
    code: int
    verdict: str
    log: str
    summary: str


class GitHub(HTTPServer):
    def __init__(self, temp: Path, workspace: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.temp, self.workspace = f"http://127.0.0.1:{self.server_port}", temp, workspace
        self.comments: list[dict[str, Any]] = []
        self.artifacts: list[dict[str, Any]] = []
        self.requests: list[str] = []

    def add_comment(self, login: str, body: str) -> None:
        self.comments.append({"id": len(self.comments), "user": {"login": login}, "body": body})

    def add_artifact(self, name: str, folder: str, branch: str, repo: int = REPO) -> str:
        number = len(self.artifacts)
        shutil.make_archive(str(self.temp / str(number)), "zip", folder)
        run = {"id": number, "head_branch": branch, "head_sha": f"c0ffee{number}", "head_repository_id": repo}
        self.artifacts.append(
            {"id": number, "name": name, "expired": False, "workflow_run": {**run, "repository_id": REPO}}
        )
        return f"{self.url}/artifacts/{number}"

    def job(
        self, args: str, event: str = "pull_request", head: int = REPO, install: str = "", **inputs: str
    ) -> Job:
        """Runs the steps. `install` is a command to stand for the slow step, or "real"."""
        action, temp = (
            yaml.safe_load((ROOT / "action.yml").read_text()),
            Path(tempfile.mkdtemp(dir=self.temp)),
        )
        inputs = (
            {name: one["default"] for name, one in action["inputs"].items()}
            | {"token": TOKEN, "args": args}
            | inputs
        )
        context = {f"inputs.{name}": value for name, value in inputs.items()} | {"!cancelled()": "true"}

        def fill(text: object) -> str:
            def value(found: re.Match[str]) -> str:
                either = (
                    [context.get(term, "") for term in one.split(" && ")] for one in found[1].split(" || ")
                )
                return next((terms[-1] for terms in either if all(terms)), "")

            return re.sub(r"\$\{\{ (.*?) }}", value, str(text))

        sides = {
            "head": {"repo": {"id": head}, "sha": "abc1234"},
            "base": {"repo": {"id": REPO}, "ref": "main"},
        }
        (temp / "event").write_text(
            json.dumps({} if event == "push" else {"pull_request": {"number": 5, **sides}})
        )
        (temp / "summary").touch()
        github = {
            "ACTION_PATH": ROOT,
            "API_URL": self.url,
            "EVENT_NAME": event,
            "EVENT_PATH": temp / "event",
            "GRAPHQL_URL": f"{self.url}/graphql",
            "OUTPUT": temp / "output",
            "REF_TYPE": "branch",
            "REPOSITORY": "o/r",
            "RUN_ID": 1,
            "SERVER_URL": self.url,
            "SHA": "def5678",
            "STEP_SUMMARY": temp / "summary",
        }
        env = {**os.environ, **{f"GITHUB_{name}": str(value) for name, value in github.items()}}
        env |= {
            "RUNNER_TEMP": str(temp),
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), env["PATH"]]),
        }
        code, log = 0, ""
        for step in action["runs"]["steps"]:
            condition, outputs = step.get("if", "true"), f"steps.{step['id']}.outputs."
            if not fill(condition) or (code and "!cancelled()" not in condition):
                continue
            if "uses" in step:
                name, path = fill(step["with"]["name"]), fill(step["with"]["path"])
                context[outputs + "artifact-url"] = self.add_artifact(
                    name, path, "main" if event == "push" else "topic"
                )
                continue
            assert "${{" not in step["run"]
            (temp / "output").write_text("")
            ended = subprocess.run(
                [
                    "bash",
                    "-eo",
                    "pipefail",
                    "-c",
                    install if step["id"] == "install" and install != "real" else step["run"],
                ],
                cwd=self.workspace / fill(step.get("working-directory", ".")),
                env=env | {name: fill(value) for name, value in step.get("env", {}).items()},
                capture_output=True,
                text=True,
                check=False,
            )
            log += ended.stdout + ended.stderr
            code = code or (0 if step.get("continue-on-error") else ended.returncode)
            context |= {
                outputs + name: value
                for name, value in re.findall("(.*?)=(.*)", (temp / "output").read_text())
            }
        assert f'File "{ROOT}' not in log  # no step crashed
        return Job(code, fill(action["outputs"]["verdict"]["value"]), log, (temp / "summary").read_text())


class Handler(BaseHTTPRequestHandler):
    server: GitHub

    def answer(self) -> None:
        github, url, token = self.server, urlsplit(self.path), self.headers["Authorization"]
        route, query = f"{self.command} {url.path.removeprefix('/repos/o/r')}", dict(parse_qsl(url.query))
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}").get("body", "")
        size = int(query.get("per_page", 30))
        page = slice((int(query.get("page", 1)) - 1) * size, int(query.get("page", 1)) * size)
        github.requests.append(route)
        if found := re.fullmatch(r"GET /storage/(\d+)", route):
            self.send(400 if token else 200, (github.temp / f"{found[1]}.zip").read_bytes())
        elif token != f"Bearer {TOKEN}":
            self.send(403, {"message": "Resource not accessible by integration"})
        elif len(body) > 65_536:
            self.send(422, {"message": "Body is too long"})
        elif route == "POST /graphql":
            self.send(200, {"data": {"viewer": {"login": BOT}}})
        elif route == "GET /actions/artifacts":
            self.send(
                200, {"artifacts": [a for a in github.artifacts[::-1] if a["name"] == query["name"]][page]}
            )
        elif found := re.fullmatch(r"GET /actions/artifacts/(\d+)/zip", route):
            self.send(302, b"", f"{github.url}/storage/{found[1]}")
        elif route == "GET /issues/5/comments":
            self.send(200, github.comments[page])
        elif route == "POST /issues/5/comments":
            github.add_comment(BOT, body)
            self.send(201, github.comments[-1])
        elif found := re.fullmatch(r"PATCH /issues/comments/(\d+)", route):
            github.comments[int(found[1])]["body"] = body
            self.send(200, {})
        else:
            self.send(404, {"message": "Not Found"})

    do_GET = do_POST = do_PATCH = answer

    def send(self, status: int, body: object, location: str = "") -> None:
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())
