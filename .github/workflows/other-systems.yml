name: Windows and macOS
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-latest, macos-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - uses: gradle/actions/setup-gradle@v6
        with:
          gradle-version: 9.3.1
      - run: rustup toolchain install
      - run: tests/run.sh --quick
      - name: Judge the example on the four fast engines, and check each verdict against the plain engine
        run: |
          fixtures/run-example.sh --verify 100
          jq --exit-status '[.files[].mutants[].engine] | unique == ["fast"]' target/example/.polymut/report.json
      # These tests set their projects up with a POSIX shell and symbolic links.
      - name: Run the end-to-end tests
        if: runner.os == 'macOS'
        env:
          CHROMIUM: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
        run: tests/run.sh
