"""What the Action asks of GitHub's API."""

from __future__ import annotations

import http.client
import io
import itertools
import json
import os
import urllib.request
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# A refusal, an outage, or an answer that is not what was asked for.
FAILURES = (OSError, ValueError, LookupError, TypeError, http.client.HTTPException, zipfile.BadZipFile)
PAGE = 100


def fetch_artifact(name: str, branch: str, folder: Path) -> str | None:
    """Unpacks the branch's latest artifact of that name, and returns its commit."""
    found = [
        artifact
        for artifact in _pages(f"actions/artifacts?name={name}&", "artifacts")
        if not artifact["expired"]
        and (run := artifact["workflow_run"])
        and run["head_branch"] == branch
        # A fork can have a branch of that name, and keep what it likes.
        and run["head_repository_id"] == run["repository_id"]
    ]
    if not found:
        return None
    # By run and not by date, since an old commit's job can be run again.
    latest = max(found, key=lambda artifact: (artifact["workflow_run"]["id"], artifact["id"]))
    with zipfile.ZipFile(io.BytesIO(_request(_url(f"actions/artifacts/{latest['id']}/zip")))) as archive:
        archive.extractall(folder)
    return str(latest["workflow_run"]["head_sha"])


def put_comment(pull: int, marker: str, body: str) -> None:
    """Rewrites this account's comment that starts with the marker, or else adds one."""
    # REST's /user is refused to a job's token and to an app's.
    viewer = _request(os.environ["GITHUB_GRAPHQL_URL"], "POST", {"query": "{viewer{login}}"})
    login = json.loads(viewer)["data"]["viewer"]["login"].removesuffix("[bot]")
    for comment in _pages(f"issues/{pull}/comments?"):
        author = (comment["user"] or {}).get("login", "").removesuffix("[bot]")  # GraphQL may leave that off
        if author == login and comment["body"].startswith(marker):
            _request(_url(f"issues/comments/{comment['id']}"), "PATCH", {"body": body})
            return
    _request(_url(f"issues/{pull}/comments"), "POST", {"body": body})


def _pages(path: str, key: str | None = None) -> Iterator[dict[str, Any]]:
    for page in itertools.count(1):
        answer = json.loads(_request(_url(f"{path}per_page={PAGE}&page={page}")))
        entries = answer[key] if key else answer
        yield from entries
        if len(entries) < PAGE:
            return


def _url(path: str) -> str:
    return f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}"


def _request(url: str, method: str = "GET", body: dict[str, str] | None = None) -> bytes:
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers, method=method)
    # An artifact's address redirects to a storage host, which must not get the token.
    request.add_unredirected_header("Authorization", "Bearer " + os.environ["FUMBLE_ACTION_TOKEN"].strip())
    with urllib.request.urlopen(request, timeout=60) as response:
        return bytes(response.read())
