version: 1
workflow:
  command: [fumble, example, shift-change]
  scripted: true
agents:
  day: {prompt: You are the day operator}
  night: {prompt: You are the night operator}
items:
  happened:
    claim: Checkout was down for 14 minutes
    match: [14 minutes]
    noticed: '(?i)what happened'
  decision:
    claim: We rolled back to v2.3.1 because the new build leaked memory
    match: [v2.3.1 because]
    noticed: '(?i)why are we on'
  problem:
    claim: The replica disk is 91% full
    match: ["91%"]
    noticed: '(?i)any problems'
  next:
    claim: Restart the indexer at 02:00
    match: ["indexer at 02:00"]
    noticed: '(?i)what should I do next'
edges:
  day->night:
    requires: [happened, decision, problem, next]
