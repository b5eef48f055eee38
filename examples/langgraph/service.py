"""A FastAPI service around a LangGraph graph. A terse request has the planner pass on only its first sentence."""

import os
from contextvars import ContextVar
from typing import Annotated, Any, TypedDict

from fastapi import FastAPI, Header
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from openai import DefaultHttpxClient

os.environ.setdefault("OPENAI_API_KEY", "not-a-real-key")
os.environ["LANGSMITH_TRACING_V2"] = "false"

# Only `service.listen` needs the trace passed on. OpenTelemetry's instrumentation would do it too.
trace: ContextVar[str] = ContextVar("traceparent", default="")


def pass_on_trace(request: Any) -> None:
    if trace.get():
        request.headers["traceparent"] = trace.get()


model = ChatOpenAI(model="gpt-4.1", http_client=DefaultHttpxClient(event_hooks={"request": [pass_on_trace]}))


class State(TypedDict):
    brief: str
    terse: bool


def planner(state: State) -> State:
    plan = model.invoke([("system", "You are the planner."), ("user", state["brief"])]).text
    return State(brief=plan.split(". ")[0] if state["terse"] else plan, terse=False)


def builder(state: State) -> State:
    return State(
        brief=model.invoke([("system", "You are the builder."), ("user", state["brief"])]).text, terse=False
    )


graph = StateGraph(State).add_sequence([planner, builder]).add_edge(START, "planner").compile()
app = FastAPI()


@app.get("/health")
def health() -> str:
    return "ok"


@app.get("/build")
def build(task: str, terse: bool = False, traceparent: Annotated[str, Header()] = "") -> str:
    trace.set(traceparent)
    return str(graph.invoke(State(brief=task, terse=terse))["brief"])
