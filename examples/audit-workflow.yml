# Audits each pull request. Copy it to .github/workflows/, and set the repository variable
# HYDRA_SOURCE to what pip should install Hydra Console from, such as git+https://…@COMMIT.
name: Audit
on: pull_request
permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the auditor
        env:
          HYDRA_SOURCE: ${{ vars.HYDRA_SOURCE }}
        run: |
          sudo apt-get update --quiet=2
          sudo apt-get install --quiet=2 --yes bubblewrap
          # Ubuntu forbids the namespaces that bubblewrap needs. This machine ends with the job.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          python -m venv "$RUNNER_TEMP/hydra"
          "$RUNNER_TEMP/hydra/bin/pip" install --quiet "${HYDRA_SOURCE:?Set this repository variable}"
      - name: Install the project # Replace with your own, such as `uv sync` or `npm ci`.
        run: |
          python -m venv .venv
          .venv/bin/pip install --quiet --editable . pytest
      - name: Audit
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        # Exit status 3 is a pass with concerns. To block those too, remove the test for it.
        run: |
          "$RUNNER_TEMP/hydra/bin/hydra-console" audit . --base "$BASE" --format github || [ $? = 3 ]
