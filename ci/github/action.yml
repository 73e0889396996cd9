name: brine
description: Run a suite of load and fault scenarios against Salt, and keep the reports.

inputs:
  suite:
    description: A built-in suite (gate, quick, regression or field-bugs), or the path of a suite file.
    default: quick
  salt:
    description: A release of Salt, or the folder of a checkout, to run every case on. By default each case has its own target.
    default: ""
  base:
    description: A release or the folder of a checkout. If given, the action runs no suite, and has brine bench compare the costs of salt with it.
    default: ""
  flags:
    description: More flags of brine suite or brine bench, separated by spaces, such as --fail-fast --shard 1/2.
    default: ""
  python-version:
    description: The Pythons to install for real Salt, one on each line. The default has those that 3006 to 3008 bundle. Empty installs none.
    default: |
      3.10
      3.11
      3.14
  out:
    description: The folder for the runs and reports.
    default: brine-reports
  artifact:
    description: The name under which that folder is kept. Each job of a matrix needs its own.
    default: brine-reports

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/../../go.mod
        cache: false

    - uses: actions/setup-python@v6
      if: inputs.python-version != ''
      with:
        python-version: ${{ inputs.python-version }}

    - id: build
      name: Build brine
      shell: bash
      env:
        CHOICE: ${{ inputs.suite }} ${{ inputs.salt }} ${{ inputs.base }} ${{ inputs.flags }} ${{ inputs.python-version }}
        SUITE: ${{ inputs.suite }}
      run: |
        source=$GITHUB_ACTION_PATH/../..
        CGO_ENABLED=0 go -C "$source" build -buildvcs=false -o "$RUNNER_TEMP/brine/brine" ./cmd/brine
        # A virtualenv points at its Python, so the key has the Pythons' full versions.
        sum=$({
          echo "$CHOICE" "${ImageOS:-}" "$RUNNER_TOOL_CACHE"/Python/*
          cat "$source"/internal/salt/realsalt/*.go "$source"/ci/*.yaml
          if [ -f "$SUITE" ]; then cat "$SUITE"; fi
        } | cksum)
        echo "key=brine-$RUNNER_OS-$RUNNER_ARCH-${sum%% *}" >>"$GITHUB_OUTPUT"

    - id: restore
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/brine/cache
        key: ${{ steps.build.outputs.key }}

    - id: suite
      name: Run the suite or the comparison
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        SALT: ${{ inputs.salt }}
        BASE: ${{ inputs.base }}
        FLAGS: ${{ inputs.flags }}
        OUT: ${{ inputs.out }}
      run: |
        export BRINE_CACHE_DIR=$RUNNER_TEMP/brine/cache
        mkdir -p "$BRINE_CACHE_DIR"
        read -r -a flags <<<"${FLAGS//$'\n'/ }"
        status=0
        if [ -n "${BASE:-}" ]; then
          "$RUNNER_TEMP/brine/brine" bench --out "$OUT" --base "$BASE" --head "$SALT" "${flags[@]}" || status=$?
        else
          "$RUNNER_TEMP/brine/brine" suite --out "$OUT" --salt "$SALT" "${flags[@]}" -- "$SUITE" || status=$?
        fi
        if [ -f "$OUT/summary.md" ]; then
          cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
          echo "reported=true" >>"$GITHUB_OUTPUT"
        fi
        exit "$status"

    # A red suite keeps its cache and reports too.
    - uses: actions/cache/save@v4
      if: always() && steps.suite.outputs.reported == 'true' && steps.restore.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/brine/cache
        key: ${{ steps.build.outputs.key }}

    - uses: actions/upload-artifact@v4
      if: always() && steps.suite.outcome != 'skipped'
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
