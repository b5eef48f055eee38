# No item has a rule, and the scripted agents never use a claim's own words.
version: 1
workflow: {command: sh team.sh, scripted: true}
judge: {provider: local}
items:
  budget: {claim: "The budget ceiling is $4,200"}
  design: {claim: The cron-job design was rejected}
edges:
  planner->builder: {requires: [budget, design]}
