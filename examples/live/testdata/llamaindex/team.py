import asyncio

from llama_index.core.agent.workflow import AgentWorkflow, ReActAgent
from llama_index.llms.openai_like import OpenAILike


async def main():
    llm = OpenAILike(model="llamaindex", is_chat_model=True)
    agents = [
        ReActAgent(
            name=name, description=name, system_prompt=f"You are the {name}.", llm=llm, streaming=False
        )
        for name in ("planner", "builder")
    ]
    task = "Build a price tracker. The budget is $4,200. The deadline is 2027-03-05."
    await AgentWorkflow(agents, root_agent="planner").run(task)


asyncio.run(main())
