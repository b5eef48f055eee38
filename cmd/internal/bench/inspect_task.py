"""The parallel benchmark for Inspect AI. Its samples only wait, so it is spared the HTTP calls."""

import asyncio

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.solver import Generate, Solver, TaskState, solver


@solver
def wait() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        await asyncio.sleep(0.2)
        return state

    return solve


@task
def waiting() -> Task:
    return Task(dataset=[Sample(input="The budget is $4,200.") for _ in range(500)], solver=wait())
