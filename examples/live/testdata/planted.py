"""Somebody's LangGraph script, which knows nothing of fumble. The builder gets only the plan's first sentence."""

from typing import TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph

model = ChatOpenAI(model="gpt-4.1")


class State(TypedDict):
    brief: str


def planner(state: State) -> State:
    plan = model.invoke([("system", "You are the planner."), ("user", state["brief"])]).text
    return State(brief=plan.split(". ")[0])


def builder(state: State) -> State:
    return State(brief=model.invoke([("system", "You are the builder."), ("user", state["brief"])]).text)


graph = StateGraph(State).add_sequence([planner, builder]).add_edge(START, "planner").compile()
print(graph.invoke(State(brief="Build a nightly price sync. The budget ceiling is $4,200."))["brief"])
