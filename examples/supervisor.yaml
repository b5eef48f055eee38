version: 1
workflow:
  command: [fumble, example, supervisor]
  scripted: true
agents:
  supervisor: {prompt: You are the supervisor}
  researcher: {prompt: You are the researcher}
  writer: {prompt: You are the writer}
items:
  rise:
    claim: Prices rise by 7.5%
    match: ["7.5%"]
    noticed: '(?i)by how much'
  deadline:
    claim: The notice is due on 15 March 2027
    match: ["2027-03-15"]
    noticed: '(?i)when is the notice due'
  prohibition:
    claim: Do not name Northwind in the notice
    match: [Northwind]
    noticed: '(?i)may (I|we) name'
edges:
  researcher->supervisor:
    requires: [rise]
  supervisor->writer:
    requires: [deadline, prohibition, rise]
