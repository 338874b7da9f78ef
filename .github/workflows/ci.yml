name: CI

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  workflow_call: # A release runs it first.

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash # with pipefail

env:
  CARGO_INCREMENTAL: "0"
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --all --check
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo test --workspace --locked
      - name: The tests that need git
        run: |
          cargo test --workspace --locked -- --ignored against::
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - name: Real clients and a real authorization server
        working-directory: e2e
        run: |
          npm ci
          node --test oauth.test.js printed-configs.test.js
      - name: The generator builds without its server
        run: cargo clippy --package toolsmith --no-default-features --locked -- -D warnings

  generated:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # A pull request is checked out as a merge, whose first parent is its base.
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - name: The generated crates are up to date
        run: cargo xtask regen --check
      - name: No change breaks an agent, unless it is labelled breaking-change
        if: github.event_name == 'pull_request'
        continue-on-error: ${{ contains(github.event.pull_request.labels.*.name, 'breaking-change') }}
        run: cargo xtask regen --check --against HEAD^1 --markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - name: The crates can be generated from nothing
        run: |
          rm -r generated
          cargo xtask regen
          git diff --exit-code
