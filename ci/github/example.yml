# A workflow for a repository of Salt's source. Set the variable BRINE_REPOSITORY to OWNER/NAME of brine's.
name: brine
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
        with:
          path: salt
          # Salt takes its version from the tags.
          fetch-depth: 0
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.BRINE_REPOSITORY }}
          path: brine
      - uses: ./brine/ci/github
        with:
          suite: gate
          salt: ./salt
          flags: --shard ${{ matrix.shard }}/2
          artifact: brine-reports-${{ matrix.shard }}

  costs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: {path: salt, fetch-depth: 0}
      - uses: actions/checkout@v5
        with: {path: base, fetch-depth: 0, ref: "${{ github.event.pull_request.base.sha }}"}
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.BRINE_REPOSITORY }}
          path: brine
      # Ubuntu lets only root read another process's stacks.
      - run: sudo sysctl kernel.yama.ptrace_scope=0
      - uses: ./brine/ci/github
        with:
          base: ./base
          salt: ./salt
          flags: --profile
          artifact: brine-costs
