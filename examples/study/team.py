"""A triage agent hands a support ticket to a billing agent, as prose or, with FORMAT=typed, as JSON."""

import json
import os
import urllib.request

TRIAGE = "You are the triage agent."
TASK = "Ticket: {ticket}\n\nWrite a {form} summary of the ticket."
BILLING = "You are the billing agent."
ENTER = (
    "Note: {brief}\n\n"
    "From the note, give the order number, the refund amount and the deadline. "
    "If one is not in the note, say that it is missing."
)
FIELDS = ["order_number", "amount_to_refund", "deadline"]
SCHEMA = {
    "type": "object",
    "properties": {field: {"type": "string"} for field in FIELDS},
    "required": FIELDS,
    "additionalProperties": False,
}


def ask(prompt: str, text: str, typed: bool = False) -> str:
    body: dict[str, object] = {
        "model": "smollm2",
        "messages": [{"role": "system", "content": prompt}, {"role": "user", "content": text}],
        "max_tokens": 80,
        "temperature": 0.2,
        "seed": int(os.environ["FUMBLE_SEED"]) % 2**31,
    }
    if typed:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "brief", "schema": SCHEMA}}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


def main() -> None:
    typed = os.environ.get("FORMAT") == "typed"
    ticket = json.loads(os.environ["FUMBLE_CASE"])["ticket"]
    brief = ask(TRIAGE, TASK.format(ticket=ticket, form="JSON" if typed else "one-sentence"), typed)
    print(ask(BILLING, ENTER.format(brief=brief)))


if __name__ == "__main__":
    main()
