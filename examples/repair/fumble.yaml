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
success:
  requires: [budget]
variants:
  today: {}
  terse: {env: {TERSE: "1"}}
  reordered: {env: {CONSTRAINTS_FIRST: "1"}}
  wider: {env: {QUEUE_LINES: 5}}
