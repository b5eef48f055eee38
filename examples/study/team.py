"""A triage agent hands a support ticket to a billing agent, as prose or as typed JSON.

Both forms get the same ticket, the same instruction and the same token limit.
Usage, inside a trial: python team.py prose|typed
"""

import json
import os
import sys
import urllib.request

TRIAGE = "You are the triage agent."
TASK = "Ticket: {ticket}\n\nWrite a {form} summary with the order number, amount to refund and deadline."
BILLING = "You are the billing agent."
FIELDS = ["order_number", "amount_to_refund", "deadline"]
SCHEMA = {
    "type": "object",
    "properties": {field: {"type": "string"} for field in FIELDS},
    "required": FIELDS,
    "additionalProperties": False,
}


def ask(prompt: str, text: str, max_tokens: int, **options: object) -> str:
    body = {
        "model": "smollm2",
        "messages": [{"role": "system", "content": prompt}, {"role": "user", "content": text}],
        "max_tokens": max_tokens,
        "temperature": 0.2,
        "seed": int(os.environ["FUMBLE_SEED"]) % 2**31,
        **options,
    }
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


def main(form: str) -> None:
    ticket = json.loads(os.environ["FUMBLE_CASE"])["ticket"]
    if form == "typed":
        typed = {"type": "json_schema", "json_schema": {"name": "handoff", "schema": SCHEMA}}
        brief = ask(TRIAGE, TASK.format(ticket=ticket, form="JSON"), 80, response_format=typed)
    else:
        brief = ask(TRIAGE, TASK.format(ticket=ticket, form="one-sentence"), 80)
    # Loss is measured in what billing receives, so its reply can be short.
    print(ask(BILLING, brief, 1))


if __name__ == "__main__":
    main(sys.argv[1])
