"""The planner and the builder, with a checkpointer unless CHECKPOINTS=off. Run again, it goes on from its last checkpoint."""

import os
from typing import TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from team import TASK, model


class State(TypedDict):
    brief: str


def planner(state: State) -> State:
    return State(brief=model.invoke([("system", "You are the planner."), ("user", state["brief"])]).text)


def builder(state: State) -> State:
    return State(brief=model.invoke([("system", "You are the builder."), ("user", state["brief"])]).text)


graph = StateGraph(State).add_sequence([planner, builder]).add_edge(START, "planner")
if os.environ.get("CHECKPOINTS") == "off":
    print(graph.compile().invoke(State(brief=TASK))["brief"])
else:
    with SqliteSaver.from_conn_string(
        os.path.join(os.environ.get("FUMBLE_WORKDIR", "."), "checkpoints.db")
    ) as saver:
        thread = RunnableConfig(configurable={"thread_id": "sync"})
        start = None if saver.get(thread) else State(brief=TASK)
        print(graph.compile(saver).invoke(start, thread, durability="sync")["brief"])
