"""Runs a LlamaIndex team under a Phoenix server, and saves its spans: as the client returns them in ./traces, and as its table in ./spans."""

import asyncio
import json
import pathlib
import subprocess
import time

from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.llms.openai_like import OpenAILike
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from phoenix.client import Client
from phoenix.otel import register
from team import TASKS

ADDRESS = "http://127.0.0.1:6006"


def soon(get):
    for _ in range(120):
        try:
            if found := get():
                return found
        except Exception:  # noqa: BLE001, S110 - the server is still starting
            pass
        time.sleep(0.5)
    raise TimeoutError


async def run(task):
    llm = OpenAILike(model="transfer", is_chat_model=True, is_function_calling_model=True)
    agents = [
        FunctionAgent(
            name=name, description=name, system_prompt=f"You are the {name}.", llm=llm, streaming=False
        )
        for name in ("planner", "builder")
    ]
    await AgentWorkflow(agents, root_agent="planner").run(task)


with subprocess.Popen(["phoenix", "serve"], stdout=subprocess.DEVNULL) as server:
    try:
        client = Client(base_url=ADDRESS)
        soon(client.projects.list)
        provider = register(endpoint=ADDRESS + "/v1/traces", verbose=False)
        LlamaIndexInstrumentor().instrument(tracer_provider=provider)
        for task in TASKS:
            asyncio.run(run(task))

        def all_spans():
            spans = client.spans.get_spans(project_identifier="default", limit=10_000)
            return sum(not span.get("parent_id") for span in spans) >= len(TASKS) and spans

        soon(all_spans)
        time.sleep(2)  # a span may end after its root
        pathlib.Path("traces/all.json").write_text(json.dumps(all_spans()))
        pathlib.Path("spans").mkdir()
        table = client.spans.get_spans_dataframe(project_identifier="default", limit=10_000)
        table.to_json("spans/all.jsonl", orient="records", lines=True, date_format="iso", date_unit="us")
    finally:
        server.terminate()
