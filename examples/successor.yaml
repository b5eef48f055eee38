version: 1
workflow:
  episodes:
    - {agent: initializer, command: [fumble, example, successor, initializer]}
    - {agent: coder, command: [fumble, example, successor, coder]}
    - {agent: tester, command: [fumble, example, successor, tester]}
    - {agent: releaser, command: [fumble, example, successor, releaser]}
  handover: PROGRESS.md
  scripted: true
agents:
  initializer: {prompt: You are the initializer}
  coder: {prompt: You are the coder}
  tester: {prompt: You are the tester}
  releaser: {prompt: You are the releaser}
items:
  tests:
    claim: Run the tests with `make check`
    match: [make check]
    noticed: '(?i)how do I run the tests'
  rejected:
    claim: The cron-job design was rejected
    match: [cron-job]
    noticed: '(?i)was any design rejected'
  limit:
    claim: The vendor allows 100 requests a minute
    match: [100 requests a minute]
    status: assumed
    noticed: '(?i)what is the vendor''s rate limit'
edges:
  initializer->coder:
    requires: [tests, rejected, limit]
  coder->tester:
    requires: [tests, rejected, limit]
  tester->releaser:
    requires: [tests, rejected, limit]
