version: 1
workflow:
  command: python durable.py
  warm: true
  scripted: true
upstream: http://127.0.0.1:8642/v1 # go run ./examples/scripted-model
agents:
  planner: {prompt: You are the planner}
  builder: {prompt: You are the builder}
items:
  budget:
    claim: The budget ceiling is $4,200
    match: ["$4,200"]
edges:
  planner->builder:
    requires: [budget]
