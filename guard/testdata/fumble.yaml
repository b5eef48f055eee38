version: 1
items:
  budget: {claim: "The budget ceiling is $4,200", match: ["$4,200"]}
  owner: {claim: The handoff names its next owner, path: $.to}
edges:
  planner->builder: {requires: [budget, owner]}
  builder->reviewer: {requires: [budget], restate: true}
