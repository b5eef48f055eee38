"""An agent as a tool in Strands, over Bedrock's Converse streams. The builder gets only the planner's brief."""

from dotenv import load_dotenv
from strands import Agent, tool

load_dotenv()

MODEL = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
TASK = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected."


@tool
def vendor_prices() -> str:
    """Look up the vendor's price list."""
    return '{"source": "vendor_prices", "rows": []}'


@tool
def estimate_cost() -> str:
    """Estimate the work."""
    return '{"hours": 12}'


@tool
def ask_builder(brief: str) -> str:
    """Have the builder do the work."""
    prompt = "You are the builder. Estimate the cost, and build it."
    return str(Agent(MODEL, system_prompt=prompt, tools=[estimate_cost], callback_handler=None)(brief))


planner = Agent(
    MODEL,
    system_prompt="You are the planner. Look up the prices, and brief the builder.",
    tools=[vendor_prices, ask_builder],
    callback_handler=None,
)

print(planner(TASK))
