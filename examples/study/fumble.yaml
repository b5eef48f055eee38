version: 1
workflow:
  command: [python3, team.py]
  cases: cases.csv
  timeout: 40m
upstream: http://127.0.0.1:11434/v1
judge: {provider: local}
agents:
  triage: {prompt: You are the triage agent}
  billing: {prompt: You are the billing agent}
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
success:
  requires: [order, amount, deadline]
variants:
  prose: {}
  typed: {env: {FORMAT: typed}}
  told: {instruct: {triage: "Always state the order number, the amount to refund and the deadline."}}
