name: iou
description: Run an iou command, post its summary on the job, and upload its report.
inputs:
  args:
    description: The command line after `iou`. Quotes and wildcards work; no shell sees it.
    required: true
  artifact:
    description: The name of the uploaded artifact, which must differ between the runs of one workflow.
    default: iou-report
outputs:
  folder:
    description: The folder that holds summary.md, result.json and, for a score or a comparison, report.html.
    value: ${{ steps.iou.outputs.folder }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - id: iou
      shell: bash
      env:
        IOU_PYTHON: ${{ steps.python.outputs.python-path }}
        IOU_ARGS: ${{ inputs.args }}
      run: '"$IOU_PYTHON" "$GITHUB_ACTION_PATH/.github/run_action.py"'
    - if: always() && steps.iou.outputs.folder
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.iou.outputs.folder }}
        if-no-files-found: ignore
