# Copy this to .github/workflows/, and change the three values under `env`.
name: srbench
on: pull_request
permissions:
  contents: read
env:
  HARNESS: ./vendor/srbench  # a checkout, a wheel or a git URL
  METHODS: python:factory=model.py@build:weights=model.safetensors:label=ours
  BASELINE: results/baseline
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$HARNESS"
      - name: Run
        # Status 1 is a failed cell, which the next step reports.
        run: srbench run --methods "$METHODS" --datasets sample --out new-run || test $? = 1
      - name: Compare
        run: srbench compare "$BASELINE" new-run --format md --output "$GITHUB_STEP_SUMMARY"
      - if: failure()
        run: srbench report "$BASELINE" new-run --output report.html
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: srbench
          path: |
            report.html
            new-run
