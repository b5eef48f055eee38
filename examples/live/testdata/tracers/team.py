"""A planner and a builder on LangGraph. The planner's brief drops the deadline in every second job."""

from typing import TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph

TASKS = [
    f"Job {n}. Build a price tracker. The budget is $4,200. The deadline is 2027-03-05." for n in range(1, 7)
]


class State(TypedDict):
    text: str


def agent(name):
    model = ChatOpenAI(model="chain")
    return name, lambda s: State(
        text=model.invoke([("system", f"You are the {name}."), ("user", s["text"])]).text
    )


graph = (
    StateGraph(State).add_sequence([agent("planner"), agent("builder")]).add_edge(START, "planner").compile()
)
