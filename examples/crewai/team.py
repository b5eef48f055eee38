"""A sequential CrewAI crew. A task gets the earlier tasks' answers, but not their tool results."""

import os

# CrewAI reads these as it is imported.
os.environ["CREWAI_DISABLE_TELEMETRY"] = "true"
os.environ["CREWAI_DISABLE_VERSION_CHECK"] = "true"
os.environ["CREWAI_TRACING_ENABLED"] = "false"
os.environ["OTEL_SDK_DISABLED"] = "true"
os.environ.setdefault("OPENAI_API_KEY", "not-a-real-key")

from crewai import Agent, Crew, Task
from crewai.tools import tool

TASK = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected."


@tool
def vendor_prices() -> str:
    """Look up the vendor's price list."""
    return '{"source": "vendor_prices", "rows": []}'


@tool
def estimate_cost() -> str:
    """Estimate the work."""
    return '{"hours": 12}'


planner = Agent(
    role="the planner",
    goal="Write a plan",
    backstory="You check the prices first.",
    llm="gpt-4.1",
    tools=[vendor_prices],
)
builder = Agent(
    role="the builder",
    goal="Build it",
    backstory="You estimate the cost first.",
    llm="gpt-4.1",
    tools=[estimate_cost],
)
reviewer = Agent(role="the reviewer", goal="Check the work", backstory="You are thorough.", llm="gpt-4.1")

tasks = [
    Task(agent=planner, description=TASK, expected_output="A plan"),
    Task(agent=builder, description="Build what was planned.", expected_output="A report"),
    Task(agent=reviewer, description="Review the work.", expected_output="A verdict"),
]

print(Crew(agents=[planner, builder, reviewer], tasks=tasks, tracing=False).kickoff())
