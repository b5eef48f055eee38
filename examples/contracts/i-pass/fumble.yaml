# The I-PASS mnemonic for clinical handoffs, as a contract between agents. It checks
# that each part is there, not that it is right, and it is not a clinical tool.
version: 1
workflow:
  command: sh team.sh
  scripted: true
items:
  severity:
    claim: The handoff says whether the patient is stable, a watcher or unstable
    pattern: '(?i)illness severity:[ *]*(stable|watcher|unstable)\b.*'
    noticed: '(?i)how (ill|sick)'
  summary:
    claim: The handoff sums up the patient's history and course
    pattern: '(?i)patient summary:[ *]*[^\s*].*'
    noticed: '(?i)why .* admitted'
  actions:
    claim: The handoff lists what is to be done
    pattern: '(?i)action list:[ *]*[^\s*].*'
    noticed: '(?i)what (is|needs) to be done'
  contingency:
    claim: The handoff says what to do if things change
    pattern: '(?i)contingency plans?:.*\bif\b.*'
    noticed: '(?i)what if'
edges:
  day->night:
    requires: [severity, summary, actions, contingency]
    restate: true # the last S, synthesis by the receiver
# The guard needs a model for the restatement. Name the receiver's own:
# judge: {model: NAME, base_url: http://localhost:8080/v1}
