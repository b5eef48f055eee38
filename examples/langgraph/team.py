"""The agents that graph.py and supervisor.py arrange."""

import os

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

os.environ.setdefault("OPENAI_API_KEY", "not-a-real-key")
os.environ["LANGSMITH_TRACING_V2"] = "false"

TASK = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected."


def vendor_prices() -> str:
    """Look up the vendor's price list."""
    return '{"source": "vendor_prices", "rows": []}'


def estimate_cost() -> str:
    """Estimate the work."""
    return '{"hours": 12}'


model = ChatOpenAI(model="gpt-4.1")
planner = create_agent(
    model,
    [vendor_prices],
    name="planner",
    system_prompt="You are the planner. Look up the prices, and write a plan for the builder.",
)
builder = create_agent(
    model,
    [estimate_cost],
    name="builder",
    system_prompt="You are the builder. Estimate the cost, and build what the planner asks.",
)
reviewer = create_agent(model, name="reviewer", system_prompt="You are the reviewer. Check the work.")
