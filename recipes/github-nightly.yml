# Copy this into .github/workflows. Set the variable POLYMUT_GIT to the address of polymut's repository.
name: Nightly mutation tests
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
  security-events: write
jobs:
  polymut:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Install your project's dependencies here, as for its tests.
      - name: Keep polymut
        uses: actions/cache@v4
        with:
          path: ~/.local/polymut
          key: polymut-${{ runner.os }}-1 # raise the number to upgrade
      - name: Install polymut
        env:
          POLYMUT_GIT: ${{ vars.POLYMUT_GIT }}
        run: |
          [ -x ~/.local/polymut/bin/polymut ] || cargo install --locked --root ~/.local/polymut --git "$POLYMUT_GIT" polymut
          echo ~/.local/polymut/bin >> "$GITHUB_PATH"
      - name: Take the last results
        uses: actions/cache/restore@v4
        with:
          path: .polymut
          key: polymut-results-${{ github.run_id }}
          restore-keys: polymut-results-
      - name: Drop yesterday's findings
        run: rm -f .polymut/polymut.sarif
      - name: Judge everything, or another part each night if that takes too long
        run: >-
          polymut run --budget 5h --seed "$GITHUB_RUN_NUMBER"
          --report sarif=.polymut/polymut.sarif --report "markdown=$GITHUB_STEP_SUMMARY"
      - name: Keep the results for pull requests and for tomorrow
        if: always()
        uses: actions/cache/save@v4
        with:
          path: .polymut
          key: polymut-results-${{ github.run_id }}
      - name: Show the survivors in code scanning
        if: always() && hashFiles('.polymut/polymut.sarif') != ''
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: .polymut/polymut.sarif
