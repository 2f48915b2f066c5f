name: council
description: Hold a change to the decisions that the repository has accepted.

inputs:
  anthropic-api-key:
    description: With a key, models also review a pull request. That is paid.
  openrouter-api-key:
    description: In place of Anthropic's.
  max-cost:
    description: The ceiling of one review, in US dollars.
    default: "1"
  fail-on:
    description: The severity at which a review's finding fails the job (high, medium, low or never).
    default: high
  strict:
    description: Whether a warning of the check fails the job too.
    default: "false"
  token:
    description: It fetches the history, and writes the comment.
    default: ${{ github.token }}

# Both steps first leave the workspace, where Python would import what a pull request has put there.
runs:
  using: composite
  steps:
    - name: Install council
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        stop() {
          echo "::error::Nothing was checked. $1"
          printf '### council\n\nNothing was checked. %s\n' "$1" >> "$GITHUB_STEP_SUMMARY"
          exit 1
        }
        python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
          stop "council needs Python 3.11 or newer. Add actions/setup-python before this step."
        python3 -I -m venv "$RUNNER_TEMP/council-python" ||
          stop "This Python cannot make a virtual environment. Add actions/setup-python before this step."
        "$RUNNER_TEMP/council-python/bin/python" -I -m pip install \
          --quiet --disable-pip-version-check --no-compile --constraint constraints.txt . ||
          stop "council could not be installed. The log has pip's reason."

    - name: Check the change
      shell: bash
      env:
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_OPENROUTER_API_KEY: ${{ inputs.openrouter-api-key }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        "$RUNNER_TEMP/council-python/bin/python" -E -s -m councilkit.surfaces.action || {
          [[ -s $GITHUB_STEP_SUMMARY ]] ||
            printf '### council\n\nNothing was checked. The log has the reason.\n' >> "$GITHUB_STEP_SUMMARY"
          exit 1
        }
