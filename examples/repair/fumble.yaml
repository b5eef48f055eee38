version: 1
workflow:
  command: sh team.sh
  scripted: true
items:
  budget:
    claim: The budget ceiling is $4,200
    match: ["$4,200"]
    noticed: '(?i)what is the budget'
  rejected:
    claim: The cron-job design was rejected
    match: [cron-job]
    noticed: '(?i)was any design rejected'
edges:
  planner->builder:
    requires: [budget, rejected]
