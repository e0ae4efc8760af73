# Copy this into .github/workflows. Set the variable POLYMUT_GIT to the address of polymut's repository.
name: Mutation tests
on: pull_request
permissions:
  contents: read
jobs:
  polymut:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the merge base must be there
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
      - name: Take the nightly run's results
        uses: actions/cache/restore@v4
        with:
          path: .polymut
          key: polymut-results-${{ github.run_id }}
          restore-keys: polymut-results-
      - name: Judge the change
        run: >-
          polymut run --since "origin/$GITHUB_BASE_REF" --fail-on-new-survivors
          --report github --report "markdown=$GITHUB_STEP_SUMMARY"
