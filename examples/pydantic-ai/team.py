"""Agent delegation in Pydantic AI, over Anthropic's API. The builder gets only the planner's brief."""

import os

from pydantic_ai import Agent

os.environ.setdefault("ANTHROPIC_API_KEY", "not-a-real-key")
os.environ["PYDANTIC_AI_NO_BANNER"] = "1"
os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"

MODEL = "anthropic:claude-haiku-4-5"
TASK = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected."


def vendor_prices() -> str:
    """Look up the vendor's price list."""
    return '{"source": "vendor_prices", "rows": []}'


def estimate_cost() -> str:
    """Estimate the work."""
    return '{"hours": 12}'


async def ask_builder(brief: str) -> str:
    """Have the builder do the work."""
    return (await builder.run(brief)).output


builder = Agent(
    MODEL, instructions="You are the builder. Estimate the cost, and build it.", tools=[estimate_cost]
)
planner = Agent(
    MODEL,
    instructions="You are the planner. Look up the prices, and brief the builder.",
    tools=[vendor_prices, ask_builder],
)

print(planner.run_sync(TASK).output)
