"""A planner, a builder and a reviewer that hand off with the OpenAI Agents SDK.

Plain handoffs lose nothing. With REMOVE_TOOLS=1 they use the SDK's remove_all_tools filter,
which drops the fact that the planner learned from a tool.
"""

import os

from agents import Agent, Handoff, Runner, function_tool, handoff, set_tracing_disabled
from agents.extensions.handoff_filters import remove_all_tools

os.environ.setdefault("OPENAI_API_KEY", "not-a-real-key")
set_tracing_disabled(True)

TASK = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected."


@function_tool
def vendor_prices() -> str:
    """Look up the vendor's price list."""
    return '{"source": "vendor_prices", "rows": []}'


@function_tool
def estimate_cost() -> str:
    """Estimate the work."""
    return '{"hours": 12}'


def to(agent: Agent[None]) -> Handoff[None, Agent[None]]:
    return handoff(agent, input_filter=remove_all_tools if os.environ.get("REMOVE_TOOLS") == "1" else None)


reviewer = Agent[None](name="reviewer", instructions="You are the reviewer. Check the work against the task.")
builder = Agent[None](
    name="builder",
    instructions="You are the builder. Estimate the cost, build it, and hand off to the reviewer.",
    tools=[estimate_cost],
    handoffs=[to(reviewer)],
)
planner = Agent[None](
    name="planner",
    instructions="You are the planner. Look up the prices, and hand off to the builder.",
    tools=[vendor_prices],
    handoffs=[to(builder)],
)

print(Runner.run_sync(planner, TASK).final_output)
