"""An AutoGen swarm. Its agents share their messages, but each keeps its tool results to itself."""

import asyncio
import os

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import Swarm
from autogen_ext.models.openai import OpenAIChatCompletionClient

os.environ.setdefault("OPENAI_API_KEY", "not-a-real-key")

TASK = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected."


def vendor_prices() -> str:
    """Look up the vendor's price list."""
    return '{"source": "vendor_prices", "rows": []}'


def estimate_cost() -> str:
    """Estimate the work."""
    return '{"hours": 12}'


model = OpenAIChatCompletionClient(model="gpt-4.1-2025-04-14")
planner = AssistantAgent(
    "planner",
    model,
    system_message="You are the planner. Look up the prices, and hand off to the builder.",
    tools=[vendor_prices],
    handoffs=["builder"],
    max_tool_iterations=3,
)
builder = AssistantAgent(
    "builder",
    model,
    system_message="You are the builder. Estimate the cost, build it, and hand off to the reviewer.",
    tools=[estimate_cost],
    handoffs=["reviewer"],
    max_tool_iterations=3,
)
reviewer = AssistantAgent("reviewer", model, system_message="You are the reviewer. Check the work.")
team = Swarm([planner, builder, reviewer], termination_condition=TextMessageTermination("reviewer"))

print(asyncio.run(team.run(task=TASK)).messages[-1].to_text())
