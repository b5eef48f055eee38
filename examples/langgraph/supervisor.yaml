version: 1
workflow:
  command: python supervisor.py
  scripted: true
upstream: http://127.0.0.1:8642/v1 # go run ./examples/scripted-model
agents:
  supervisor: {prompt: You are the supervisor}
  planner: {prompt: You are the planner}
  builder: {prompt: You are the builder}
  reviewer: {prompt: You are the reviewer}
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
  planner->supervisor:
    requires: [empty]
    carries: brief # only the last message comes back
  supervisor->builder:
    requires: [budget, rejected, empty]
