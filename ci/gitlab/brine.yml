# Include this file, and give a job `extends: .brine` and the variable BRINE_REPOSITORY.
.brine:
  # It has Go and a C compiler.
  image: golang:1.26-bookworm
  variables:
    # The branch, tag or commit to take from BRINE_REPOSITORY, which is the URL of brine's source.
    BRINE_REF: HEAD
    # A built-in suite, or the path of a suite file.
    BRINE_SUITE: quick
    # A release, or the folder of a checkout, to run every case on.
    BRINE_SALT: ""
    # A release, folder or commit. If given, the job runs no suite, and has brine bench compare the costs of BRINE_SALT with it.
    BRINE_BASE: ""
    # More flags of brine suite or brine bench, separated by spaces.
    BRINE_FLAGS: ""
    BRINE_CACHE_DIR: $CI_PROJECT_DIR/.brine-cache
  cache:
    key: brine-$CI_JOB_NAME_SLUG
    paths: [.brine-cache]
    when: always
  before_script:
    - apt-get update -qq
    - apt-get install -y -qq --no-install-recommends python3-venv python3-dev
    # With uv, brine gets the Python that a release bundles, and keeps it in its cache.
    - python3 -m venv /opt/uv && /opt/uv/bin/pip install -q uv && ln -s /opt/uv/bin/uv /usr/local/bin/
    - |
      BRINE_BUILD=$(mktemp -d)
      git -C "$BRINE_BUILD" init -q
      git -C "$BRINE_BUILD" fetch -q --depth 1 "${BRINE_REPOSITORY:?set it to the URL of the source of brine}" "$BRINE_REF"
      git -C "$BRINE_BUILD" checkout -q FETCH_HEAD
      CGO_ENABLED=0 go -C "$BRINE_BUILD" build -o bin/brine ./cmd/brine
      export PATH="$BRINE_BUILD/bin:$PATH"
  script:
    # With `parallel: N`, each job takes its share of the cases. Globs in the flags are for brine, not the shell.
    - |
      set -f
      if [[ ${BRINE_BASE:-} =~ ^[0-9a-f]{40}$ ]]; then
        checkout=$(mktemp -d)
        git worktree add -q --detach "$checkout" "$BRINE_BASE"
        BRINE_BASE=$checkout
      fi
      if [ -n "${BRINE_BASE:-}" ]; then
        brine bench --out brine-reports --base "$BRINE_BASE" --head "$BRINE_SALT" $BRINE_FLAGS
      else
        brine suite --out brine-reports --salt "$BRINE_SALT" --shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}" $BRINE_FLAGS -- "$BRINE_SUITE"
      fi
  artifacts:
    when: always
    paths: [brine-reports]
    reports:
      junit: brine-reports/junit.xml
