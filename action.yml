name: fumble
description: Gate on what gets dropped when one LLM agent hands work to another
inputs:
  args:
    description: Flags for `fumble profile`, quoted as in a shell. Nothing in them is expanded.
    default: ""
  name:
    description: Tells this gate's comment and artifacts from those of the repository's other gates.
    default: handoffs
  working-directory:
    description: The folder in which fumble runs.
    default: .
  token:
    description: Reads the base branch's artifact, and writes the comment.
    default: ${{ github.token }}
outputs:
  verdict:
    description: pass, fail, inconclusive, unmeasured, error, ungated, or skipped on a fork's pull request.
    value: ${{ steps.gate.outputs.verdict || steps.prepare.outputs.verdict }}
runs:
  using: composite
  # Inputs go through env, so that no shell reads them. Only the first and last steps get the token.
  steps:
    - id: prepare
      name: Fetch the base branch's run
      shell: bash
      run: python "$GITHUB_ACTION_PATH/action/steps.py" prepare
      env:
        FUMBLE_ACTION_NAME: ${{ inputs.name }}
        FUMBLE_ACTION_TOKEN: ${{ inputs.token }}
    - id: install
      name: Install fumble
      if: ${{ steps.prepare.outputs.folder }}
      shell: bash
      run: python -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
    - id: gate
      name: Run the gate
      if: ${{ steps.prepare.outputs.folder }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # exec, so that a cancelled job's signal ends the trials.
      run: exec python "$GITHUB_ACTION_PATH/action/steps.py" gate
      env:
        FUMBLE_ACTION_NAME: ${{ inputs.name }}
        FUMBLE_ACTION_ARGS: ${{ inputs.args }}
        FUMBLE_ACTION_FOLDER: ${{ steps.prepare.outputs.folder }}
    - id: keep
      name: Keep the report and the run
      if: ${{ !cancelled() && steps.gate.outputs.artifact }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.gate.outputs.artifact }}
        path: ${{ steps.prepare.outputs.folder }}/kept
        overwrite: true
    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && steps.prepare.outputs.folder }}
      continue-on-error: true
      shell: bash
      run: python "$GITHUB_ACTION_PATH/action/steps.py" comment
      env:
        FUMBLE_ACTION_NAME: ${{ inputs.name }}
        FUMBLE_ACTION_TOKEN: ${{ inputs.token }}
        FUMBLE_ACTION_FOLDER: ${{ steps.prepare.outputs.folder }}
        FUMBLE_ACTION_ARTIFACT_URL: ${{ steps.keep.outputs.artifact-url }}
