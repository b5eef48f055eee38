"""A Google ADK workflow, over Gemini's API. Each agent gets the last one's answer, without the history."""

import asyncio
import os

from google.adk import Workflow
from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner

os.environ.setdefault("GOOGLE_API_KEY", "not-a-real-key")

MODEL = "gemini-2.5-flash"
TASK = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected."


def vendor_prices() -> str:
    """Look up the vendor's price list."""
    return '{"source": "vendor_prices", "rows": []}'


def estimate_cost() -> str:
    """Estimate the work."""
    return '{"hours": 12}'


planner = LlmAgent(
    name="planner",
    model=MODEL,
    instruction="You are the planner. Look up the prices, and write a plan for the builder.",
    tools=[vendor_prices],
)
builder = LlmAgent(
    name="builder",
    model=MODEL,
    instruction="You are the builder. Estimate the cost, and build what was planned.",
    tools=[estimate_cost],
)
reviewer = LlmAgent(
    name="reviewer",
    model=MODEL,
    instruction="You are the reviewer. Check the work.",
)
team = Workflow(name="team", edges=[("START", planner, builder, reviewer)])

asyncio.run(InMemoryRunner(node=team).run_debug(TASK))
