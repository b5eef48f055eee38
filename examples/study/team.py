"""A triage agent hands a support ticket to a billing agent, as prose or as typed JSON.

Both forms get the same ticket, the same instruction and the same token limit.
Usage, inside a trial: python team.py prose|typed
"""

import json
import os
import sys
import urllib.request
from typing import Any

TRIAGE = "You are the triage agent."
TASK = "Ticket: {ticket}\n\nWrite a {form} summary with the order number, amount to refund and deadline."
FIELDS = ["order_number", "amount_to_refund", "deadline"]
SCHEMA = {
    "type": "object",
    "properties": {field: {"type": "string"} for field in FIELDS},
    "required": FIELDS,
    "additionalProperties": False,
}


def post(url: str, body: dict[str, object]) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def main(form: str) -> None:
    ticket = json.loads(os.environ["FUMBLE_CASE"])["ticket"]
    task = TASK.format(ticket=ticket, form="JSON" if form == "typed" else "one-sentence")
    body: dict[str, object] = {
        "model": "smollm2",
        "messages": [{"role": "system", "content": TRIAGE}, {"role": "user", "content": task}],
        "max_tokens": 80,
        "temperature": 0.2,
        "seed": int(os.environ["FUMBLE_SEED"]) % 2**31,
    }
    if form == "typed":
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "brief", "schema": SCHEMA}}
    brief = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)["choices"][0]["message"]
    # Loss is measured in what billing receives, so the trial can end at the tap.
    post(
        os.environ["FUMBLE_URL"] + "/handoff",
        {"from": "triage", "to": "billing", "message": brief["content"]},
    )


if __name__ == "__main__":
    main(sys.argv[1])
