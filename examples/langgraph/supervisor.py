"""A LangGraph supervisor. By default it takes back an agent's last message, without its tool results."""

from langchain_core.messages import HumanMessage
from langgraph_supervisor import create_supervisor
from team import TASK, builder, model, planner, reviewer

graph = create_supervisor(
    [planner, builder, reviewer],
    model=model,
    prompt="You are the supervisor. Send the work to the planner, the builder and the reviewer in turn.",
)

print(graph.compile().invoke({"messages": [HumanMessage(TASK)]})["messages"][-1].text)
