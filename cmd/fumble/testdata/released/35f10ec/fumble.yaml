version: 1
workflow: {command: sh team.sh, cases: cases.csv}
items:
  order: {claim: "The order is {{order}}", match: ["{{order}}"]}
edges:
  desk->store: {requires: [order], max_loss: 90%}
redact: ['PIN-\d+']
