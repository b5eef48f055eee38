version: 1
workflow:
  command: python team.py
agents:
  triage: {prompt: You are the triage agent}
  billing: {prompt: You are the billing agent}
items:
  amount:
    claim: The amount to refund is $42.50
    match: ["$42.50"]
edges:
  triage->billing:
    requires: [amount]
