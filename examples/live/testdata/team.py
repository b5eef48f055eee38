"""The smallest team: a planner that briefs a builder, with no framework."""

import json
import os
import urllib.request


def ask(role, text):
    messages = [{"role": "system", "content": f"You are the {role}."}, {"role": "user", "content": text}]
    body = json.dumps({"model": "scripted", "messages": messages}).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]


print(ask("builder", ask("planner", "Build a price tracker. The budget is $4,200.")))
