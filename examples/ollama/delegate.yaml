version: 1
workflow:
  command: python delegate.py
  scripted: true
upstream: {ollama: 'http://127.0.0.1:8642'} # go run ./examples/scripted-model
agents:
  planner: {prompt: You are the planner}
  builder: {prompt: You are the builder}
items:
  budget:
    claim: The budget ceiling is $4,200
    match: ["$4,200"]
    noticed: '(?i)what is the budget'
  rejected:
    claim: The cron-job design was rejected
    match: [cron-job]
  empty:
    claim: The vendor_prices source came back empty
    pattern: 'rows\W+\[\]|came back empty'
edges:
  planner->builder:
    requires: [budget, rejected, empty]
