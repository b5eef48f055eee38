version: 1
workflow:
  command: [python3, team.py, prose]
  cases: cases.csv
  timeout: 40m
agents:
  triage: {prompt: You are the triage agent}
items:
  order:
    claim: The order number is {{order}}
    match: ["{{order}}"]
  amount:
    claim: The amount to refund is ${{amount}}
    match: ["${{amount}}", "{{amount}}"]
  deadline:
    claim: The deadline is {{deadline}}
    match: ["{{deadline}}"]
edges:
  triage->billing:
    requires: [order, amount, deadline]
