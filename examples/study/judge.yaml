version: 1
judge:
  model: smollm2
  jobs: 2
