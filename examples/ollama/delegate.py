"""An agent as a tool on Ollama's own client, which sends no ids. The builder gets only the planner's brief."""

from collections.abc import Callable

import ollama

TASK = "Build a nightly price sync. The budget ceiling is $4,200. The cron-job design was rejected."


def run(system: str, task: str, *tools: Callable[..., str]) -> str:
    by_name = {tool.__name__: tool for tool in tools}
    messages = [ollama.Message(role="system", content=system), ollama.Message(role="user", content=task)]
    while (reply := ollama.chat("qwen3", messages, tools=tools).message).tool_calls:
        messages.append(reply)
        for call in reply.tool_calls:
            result = by_name[call.function.name](**call.function.arguments)
            messages.append(ollama.Message(role="tool", content=result))
    return reply.content or ""


def vendor_prices() -> str:
    """Look up the vendor's price list."""
    return '{"source": "vendor_prices", "rows": []}'


def estimate_cost() -> str:
    """Estimate the work."""
    return '{"hours": 12}'


def ask_builder(brief: str) -> str:
    """Have the builder do the work."""
    return run("You are the builder. Estimate the cost, and build it.", brief, estimate_cost)


print(
    run("You are the planner. Look up the prices, and brief the builder.", TASK, vendor_prices, ask_builder)
)
