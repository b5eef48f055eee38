version: 1
workflow:
  command: python client.py
  service: {start: uvicorn service:app --port $FUMBLE_PORT, ready: /health}
  # For a service that is already up, with OPENAI_BASE_URL=http://127.0.0.1:8650/v1:
  # service: {listen: 127.0.0.1:8650}
  scripted: true
upstream: http://127.0.0.1:8642/v1 # go run ./examples/scripted-model
agents:
  planner: {prompt: You are the planner}
  builder: {prompt: You are the builder}
items:
  budget:
    claim: The budget ceiling is $4,200
    match: ["$4,200"]
    noticed: '(?i)what is the budget'
edges:
  planner->builder:
    requires: [budget]
