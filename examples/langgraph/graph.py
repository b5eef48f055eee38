"""A hand-built LangGraph graph. Each node passes on its last message, so a tool's result stays behind."""

from typing import Any, TypedDict

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.graph import START, StateGraph
from team import TASK, builder, planner, reviewer


class State(TypedDict):
    brief: str


def node(agent: Runnable[Any, Any]) -> Runnable[State, State]:
    return RunnableLambda(
        lambda state: State(brief=agent.invoke({"messages": state["brief"]})["messages"][-1].text)
    )


graph = StateGraph(State)
graph.add_sequence([("planner", node(planner)), ("builder", node(builder)), ("reviewer", node(reviewer))])
graph.add_edge(START, "planner")

print(graph.compile().invoke(State(brief=TASK))["brief"])
