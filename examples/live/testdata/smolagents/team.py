from smolagents import CodeAgent, OpenAIServerModel

model = OpenAIServerModel("smolagents")
workers = [CodeAgent([], model, name=name, description="A helper") for name in ("builder", "reviewer")]
lead = CodeAgent([], model, managed_agents=workers)
lead.run("Build a price tracker. The budget is $4,200. The deadline is 2027-03-05.")
