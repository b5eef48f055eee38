"""Shows fumble a handoff that no model request would show.

Outside a trial every call does nothing, so taps can stay in production code.
"""

from __future__ import annotations

import json
import os
import urllib.error
import urllib.request
from typing import Any, TypeVar, cast

__all__ = ["TapError", "handoff", "notice", "output"]

_T = TypeVar("_T")


class TapError(RuntimeError):
    """Inside a trial, fumble refused the call or could not be reached."""


def handoff(sender: str, receiver: str, message: _T, *, sent: Any = None, held: Any = None) -> _T:
    """Report the message that the receiver is about to get, and return the one to go on with.

    ``sent`` is the message before any compaction or filter, and ``held`` is all that the
    sender knew. They tell the causes of a loss apart. Each must be something ``json`` can write.
    """
    body = {"from": sender, "to": receiver, "message": message, "sent": sent, "held": held}
    reply = _post("/handoff", body)
    return cast(_T, reply["message"]) if reply.get("changed") else message


def output(agent: str, text: str) -> None:
    """Report what an agent said or did."""
    _post("/output", {"agent": agent, "text": text})


def notice(agent: str, text: str = "", *, item: str | None = None) -> None:
    """Report that an agent says something is missing. ``item`` names it, if the agent can."""
    _post("/notice", {"agent": agent, "item": item, "text": text})


def _post(route: str, body: dict[str, Any]) -> dict[str, Any]:
    url = os.environ.get("FUMBLE_URL")
    if not url:
        return {}
    try:
        data = json.dumps(body, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise TapError(f"{error}; pass text, or plain lists and dicts") from error
    request = urllib.request.Request(url + route, data, {"Content-Type": "application/json"})
    # The tap is on loopback, so it must not go through a proxy that the environment names.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(request) as response:
            return cast("dict[str, Any]", json.load(response))
    except urllib.error.HTTPError as error:
        raise TapError(error.read().decode(errors="replace").strip()) from error
    except OSError as error:
        raise TapError(f"no answer at FUMBLE_URL: {error}") from error
