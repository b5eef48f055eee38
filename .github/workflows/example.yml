# Tries the Action on a scripted example, which needs no key. Its edges lose 10% and 20%, on purpose.
name: action
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
  actions: read
  pull-requests: write
jobs:
  example:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: actions/setup-python@v7
        with: {python-version: "3.12"}
      - uses: ./
        with:
          name: example
          args: --example pipeline --trials 200 --max-loss 40%
