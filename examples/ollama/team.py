"""Two agents on Ollama's own client. Billing gets the ticket and triage's summary of it.

With LOGS=1 a long log follows the ticket. The prompt then outgrows the model's context,
and Ollama drops the ticket without a word.
"""

import os

import ollama

MODEL = "smollm2"
OPTIONS = {"temperature": 0, "num_predict": 24, "num_ctx": 512}
TICKET = "My order 58213 came broken. Please refund $42.50."


def ask(system: str, *turns: str) -> str:
    messages = [{"role": "system", "content": system}] + [{"role": "user", "content": t} for t in turns]
    return "".join(
        part.message.content or "" for part in ollama.chat(MODEL, messages, options=OPTIONS, stream=True)
    )


summary = ask("You are the triage agent. Say in a few words what kind of ticket this is.", TICKET)
logs = ["retry failed " * 130] * 2 if os.environ.get("LOGS") else []
print(ask("You are the billing agent. Say what to refund.", TICKET, *logs, f"Triage says: {summary}"))
