"""Sends service.py one task. Every fourth trial asks for a terse plan, which loses the budget."""

import os
from urllib.parse import urlencode
from urllib.request import Request, urlopen

query = urlencode(
    {
        "task": "Build a nightly price sync. The budget ceiling is $4,200.",
        "terse": int(os.environ["FUMBLE_TRIAL"]) % 4 == 0,
    }
)
port = os.environ.get("FUMBLE_PORT") or os.environ.get("PORT", "8000")
request = Request(
    f"http://127.0.0.1:{port}/build?{query}", headers={"traceparent": os.environ.get("TRACEPARENT", "")}
)
with urlopen(request) as reply:
    print(reply.read().decode())
