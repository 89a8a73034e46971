name: recognizer
on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      # Set this repository variable to where you get simharness: git+https://... or a wheel's URL.
      SIMHARNESS_SOURCE: ${{ vars.SIMHARNESS_SOURCE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: python -m pip install "simharness[testing] @ $SIMHARNESS_SOURCE"
      - name: Fly the scenarios
        run: pytest --junitxml=results/scenarios.xml
      - name: Hold a generated set to its thresholds
        if: ${{ !cancelled() }}
        run: |
          simharness generate scenarios/test_airwork.yaml --flights 10 --seed 100 --backend synthetic --out set
          simharness evaluate set --recognizer mine:maneuvers --expect expect.yaml --junit results/gate.xml
      - name: Keep the results, and the recordings of failures
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: |
            results/
            recordings/
