version: 1
workflow:
  command: python desk.py $DESK_OPTIONS
  scripted: true
agents:
  pricing:
    a2a: {url: "http://127.0.0.1:9461", env: PRICING_URL}
items:
  budget:
    claim: The budget ceiling is $4,200
    match: ["$4,200"]
    noticed: '(?i)what is the budget'
  region:
    claim: The customer is in the eu-west region
    path: $.region
    noticed: '(?i)which region'
  quote:
    claim: The quote is $3,900 a year
    match: ["$3,900"]
edges:
  desk->pricing:
    requires: [budget, region]
  pricing->desk:
    requires: [quote]
