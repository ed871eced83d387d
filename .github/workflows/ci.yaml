# Checked with actionlint, but not yet run on a hosted runner.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - run: pip install -e ".[test,lint]"
      - if: runner.os == 'Linux'
        run: ruff format --check . && ruff check . && mypy && lint-imports
      # The pipeline's tests send POSIX signals, so on Windows the quick run stands for them.
      - run: pytest --numprocesses auto --dist loadfile ${{ runner.os == 'Windows' && 'tests/science tests/report' || '' }}
      - run: rlfa reproduce scale=quick output="$RUNNER_TEMP/quick"
