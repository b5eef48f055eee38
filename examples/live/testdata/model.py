"""A scripted model for the agent harnesses, at 127.0.0.1:8642. Like a model, it knows only the request.

The losses are planted by the job's number, which is in the task: the builder's brief drops the deadline
in every second job, and the summary drops it in every third. The builder's answer gives the vendor's limit
in all but every sixth. A builder that lacks the budget asks for it.
"""

import json
import re
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BUDGET, DEADLINE = "The budget is $4,200.", "The deadline is 2027-03-05."
FULL_WINDOW = 190_000  # input tokens that make Claude Code compact


class Turn:
    def __init__(self, request, headers):
        self.headers, self.tokens = headers, len(json.dumps(request)) // 8
        self.prompt = json.dumps(request.get("system") or request.get("messages", [""])[0])
        self.messages = request.get("messages") or request["input"]
        self.text, self.last = json.dumps(self.messages), json.dumps(self.messages[-1])
        self.tools = json.dumps(request.get("tools", []))
        self.job = int(self.find(r"Job (\d+)") or 1)

    def find(self, pattern):
        found = re.search(pattern, self.text)
        return found and found[1]

    def passes_on(self, opening, drops_every=0):
        dropped = drops_every and self.job % drops_every == 0
        facts = [BUDGET] if dropped else [BUDGET, DEADLINE]
        return " ".join([f"Job {self.job}. {opening}", *(fact for fact in facts if fact in self.text)])

    def brief(self):
        return self.passes_on("Write the code of the tracker.", drops_every=2)

    def built(self):
        limit = " The vendor allows 120 calls a minute." if self.job % 6 else ""
        question = "" if BUDGET in self.text else " What is the budget?"
        return self.passes_on("Built the worker.") + limit + question


def claude_code(t):
    if "You are the builder" in t.prompt:
        return t.built()
    if "You are the reviewer" in t.prompt:
        return t.passes_on("Reviewed the design.")
    if "TEXT ONLY" in t.last and "Summed up" not in t.text:
        return f"<summary>{t.passes_on('Summed up: both helpers have finished.', drops_every=3)}</summary>"
    if t.tools == "[]" or "Summed up" in t.text:
        return "The work is done."
    if 'subagent_type": ' not in t.text:
        briefs = {"builder": t.brief(), "reviewer": t.passes_on("Look over the design of the tracker.")}
        return [
            ("Agent", {"description": "Help", "subagent_type": k, "prompt": v}) for k, v in briefs.items()
        ]
    if "Built the worker" not in t.text or "Reviewed the design" not in t.text:
        return "Waiting for the helpers."
    t.tokens = FULL_WINDOW
    return [("Read", {"file_path": t.find(r"Notes: (\S+notes\.txt)")})]


def codex(t):
    if "x-openai-subagent" in t.headers:
        return t.built()
    if "Built the worker" in t.text:
        return "The work is done."
    if child := t.find(r"agent_id\W+([0-9a-f-]{36})"):
        return [("wait_agent", {"targets": [child]})]
    return [("spawn_agent", {"message": t.brief()})]


def deepagents(t):
    if "You are the builder" in t.prompt:
        return t.built()
    if "Built the worker" in t.text:
        return "The work is done."
    return [("task", {"subagent_type": "builder", "description": t.brief()})]


def smolagents(t):
    if "named 'builder'" in t.text:
        code = f"final_answer({t.built()!r})"
    elif "named 'reviewer'" in t.text:
        code = f"final_answer({t.passes_on('Reviewed the design.')!r})"
    elif "Built the worker" not in t.text:
        code = f"print(builder(task={t.brief()!r}))"
    elif "Reviewed the design" not in t.text:
        code = f"print(reviewer(task={t.passes_on('Look over the design of the tracker.')!r}))"
    else:
        code = "final_answer('The work is done.')"
    return f"Thought: Next step.\n<code>\n{code}\n</code>"


def llamaindex(t):
    if "You are the builder" in t.prompt:
        return f"Thought: I can answer.\nAnswer: {t.built()}"
    handoff = json.dumps({"to_agent": "builder", "reason": t.brief()})
    return f"Thought: This is for the builder.\nAction: handoff\nAction Input: {handoff}"


def chain(t):
    return t.built() if "You are the builder" in t.prompt else t.brief()


def transfer(t):
    if "You are the builder" in t.prompt:
        return t.built()
    return [("handoff", {"to_agent": "builder", "reason": t.brief()})]


def new_id(kind):
    return f"{kind}_{uuid.uuid4().hex[:24]}"


def messages_events(t):
    reply = claude_code(t)
    said, usage = isinstance(reply, str), {"input_tokens": t.tokens, "output_tokens": 10}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "content": [], "usage": usage}
    yield "message_start", {"message": message | {"model": "claude-sonnet-4-6"}}
    for i, part in enumerate([reply] if said else reply):
        if said:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": new_id("toolu"), "name": part[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part[1])}
        yield "content_block_start", {"index": i, "content_block": block}
        yield "content_block_delta", {"index": i, "delta": delta}
        yield "content_block_stop", {"index": i}
    yield "message_delta", {"delta": {"stop_reason": "end_turn" if said else "tool_use"}, "usage": usage}
    yield "message_stop", {}


def responses_events(t):
    reply = codex(t)
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "call_id": new_id("call"), "namespace": "multi_agent_v1"}
        item |= {"name": reply[0][0], "arguments": json.dumps(reply[0][1])}
    response = {"id": new_id("resp"), "status": "completed", "output": [item]}
    yield "response.output_item.done", {"output_index": 0, "item": item}
    yield "response.completed", {"response": response}


def chat_completion(t, script):
    reply, message = script(t), {"role": "assistant", "content": None}
    if isinstance(reply, str):
        message["content"] = reply
    else:
        function = {"name": reply[0][0], "arguments": json.dumps(reply[0][1])}
        message["tool_calls"] = [{"id": new_id("call"), "type": "function", "function": function}]
    usage = {"prompt_tokens": t.tokens, "completion_tokens": 10, "total_tokens": t.tokens + 10}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {"id": new_id("chat"), "object": "chat.completion", "choices": [choice], "usage": usage}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.split("?")[0].rsplit("/", 1)[1]
        if route == "completions":
            script = {f.__name__: f for f in (deepagents, smolagents, llamaindex, chain, transfer)}[
                request["model"]
            ]
            kind, body = "application/json", json.dumps(chat_completion(Turn(request, self.headers), script))
        elif stream := {"messages": messages_events, "responses": responses_events}.get(route):
            events = stream(Turn(request, self.headers))
            body = "".join(f"event: {k}\ndata: {json.dumps(v | {'type': k})}\n\n" for k, v in events)
            kind = "text/event-stream"
        else:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 8642), Handler)
    print("ready", flush=True)
    server.serve_forever()
