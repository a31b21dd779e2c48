name: whyred gate
description: Runs a test command, and passes if every test that fails is quarantined with its known error.

inputs:
  run:
    description: One test command. bash runs it.
    required: true
  quarantine:
    description: The quarantine list, as a file or an address.
    required: true
  token:
    description: A token for the address, from `whyred dashboard token create NAME --quarantine-only`.
    default: ""
  junit:
    description: A glob for the test reports that the command writes.
    default: ""
  platform:
    description: Platforms that this job counts as besides its operating system, such as rocm.
    default: ""
  working-directory:
    description: Where the command runs, and where relative paths start.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false # the job's own Python stays first on the PATH

    - name: Install whyred
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        if [ ! -d "$RUNNER_TEMP/whyred" ]; then
          "$PYTHON" -m venv --without-pip "$RUNNER_TEMP/whyred"
          "$PYTHON" -m pip --python "$RUNNER_TEMP/whyred" install --quiet "$GITHUB_ACTION_PATH/../.."
        fi

    # Inputs reach the script as variables, so that none of their text is taken for part of it.
    - name: Run the tests
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_COMMAND: ${{ inputs.run }}
        GATE_QUARANTINE: ${{ inputs.quarantine }}
        GATE_JUNIT: ${{ inputs.junit }}
        GATE_PLATFORM: ${{ inputs.platform }}
        WHYRED_TOKEN: ${{ inputs.token }}
      run: |
        programs=bin
        if [ "$RUNNER_OS" = Windows ]; then programs=Scripts; fi
        "$RUNNER_TEMP/whyred/$programs/whyred" gate --quarantine "$GATE_QUARANTINE" \
          ${GATE_JUNIT:+--junit "$GATE_JUNIT"} ${GATE_PLATFORM:+--platform "$GATE_PLATFORM"} \
          -- bash -e -o pipefail -c "$GATE_COMMAND"
