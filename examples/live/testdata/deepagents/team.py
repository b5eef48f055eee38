import os

from deepagents import create_deep_agent
from langchain_openai import ChatOpenAI

builder = {"name": "builder", "description": "Writes code", "system_prompt": "You are the builder."}
lead = create_deep_agent(ChatOpenAI(model="deepagents"), subagents=[builder])
task = "Build a price tracker. The budget is $4,200. The deadline is 2027-03-05."
lead.invoke({"messages": [("user", f"Job {os.environ['FUMBLE_TRIAL']}. {task}")]})
