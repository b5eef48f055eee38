# One next action, one current state, one owner, and the artifact by reference
# where the next step needs one. The fields are those of a Parler handoff.
version: 1
workflow:
  command: sh team.sh
  cases: cases.jsonl
  scripted: true
items:
  next:
    claim: The handoff names one next action
    pattern: '"next":"[^"]+"' # one string, so a list of actions fails
    noticed: '(?i)what (is|should I do) next'
  state:
    claim: The handoff gives the current state of the work
    path: $.summary
    noticed: '(?i)where does .* stand'
  owner:
    claim: The handoff names one owner or role
    pattern: '"to":"[^",]+"' # "builder, tester" is two owners
    noticed: '(?i)who owns'
  artifact: # not required in a case whose `bundle` is empty
    claim: The artifact is {{bundle}}
    path: $.bundle
    equals: '{{bundle}}'
    noticed: '(?i)which (artifact|bundle)'
edges:
  planner->builder:
    requires: [next, state, owner, artifact]
