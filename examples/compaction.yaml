version: 1
workflow:
  command: [fumble, example, compaction]
  scripted: true
agents:
  lead: {prompt: You are the lead engineer}
items:
  deadline:
    claim: Finish by Friday 18:00
    match: ["Friday 18:00"]
    noticed: '(?i)when is this due'
  prohibition:
    claim: Never touch the billing schema
    match: [billing schema]
    noticed: '(?i)off limits'
  dead_end:
    claim: A bulk copy locks the table
    match: [locks the table]
    noticed: '(?i)tried already'
edges:
  lead->lead:
    requires: [deadline, prohibition, dead_end]
