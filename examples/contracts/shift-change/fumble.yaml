# A note with four sections, none of them empty. The rules check its form. To
# check its content, add an item for each fact that the next shift must have.
version: 1
workflow:
  command: sh team.sh
  scripted: true
items:
  happened:
    claim: The note says what happened during the shift
    pattern: '(?im)^#+ what happened.*(\s*\n[ \t]*[^#\s].*)+'
    noticed: '(?i)what happened'
  decisions:
    claim: The note gives the decisions that were made, and why
    pattern: '(?im)^#+ decisions.*(\s*\n[ \t]*[^#\s].*)*\b(because|so that|why:|none).*(\s*\n[ \t]*[^#\s].*)*'
    noticed: '(?i)what was decided'
  problems:
    claim: The note lists the problems that were met
    pattern: '(?im)^#+ problems.*(\s*\n[ \t]*[^#\s].*)+'
    noticed: '(?i)any problems'
  next:
    claim: The note gives the next step
    pattern: '(?im)^#+ next steps?.*(\s*\n[ \t]*[^#\s].*)+'
    noticed: '(?i)what (is|should I do) next'
edges:
  outgoing->incoming:
    requires: [happened, decisions, problems, next]
