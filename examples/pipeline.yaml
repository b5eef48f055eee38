version: 1
workflow:
  command: [fumble, example, pipeline]
  scripted: true
agents:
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
    noticed: '(?i)was any design rejected'
  empty:
    claim: The vendor_prices source came back empty
    pattern: 'rows\W+\[\]|came back empty'
    noticed: '(?i)what did the vendor_prices'
edges:
  planner->builder:
    requires: [budget, rejected, empty]
  builder->reviewer:
    requires: [budget, rejected]
