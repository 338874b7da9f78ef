name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch: # Builds and tests the packages, and publishes nothing.

permissions:
  contents: read

defaults:
  run:
    shell: bash # with pipefail

env:
  CARGO_INCREMENTAL: "0"
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      matrix:
        # The oldest Linux on offer, since the program needs the C library that it was built with.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - run: pip install 'maturin>=1.9,<2' uv
      - run: cargo xtask dist --out dist
      - name: Each package reads a document, and has the tag's version
        run: |
          document=generator/tests/fixtures/pets.yaml
          uvx --from dist/*.whl toolsmith inspect "$document"
          npx --yes --package ./dist/*.tgz toolsmith inspect "$document"
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            test "$(uvx --from dist/*.whl toolsmith --version)" = "toolsmith ${GITHUB_REF_NAME#v}"
          fi
      - name: A script runs, once its process has proved that it is confined
        if: runner.os != 'Windows'
        run: |
          result=$(uvx --from dist/*.whl toolsmith call generator/tests/fixtures/pets.yaml \
            run_read_script '{"script": "await sleep(1); return 6 * 7"}' --base-url http://127.0.0.1:9)
          test "$result" = 42
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            dist/*.whl
            dist/binaries

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: release
    permissions:
      contents: write
      id-token: write # PyPI and npm trust this workflow, so no token is stored.
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: One npm package for every platform
        run: |
          cargo xtask dist --out dist --npm-only
          mkdir wheels
          cp dist/*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
      - run: npm publish ./dist/*.tgz
      - run: gh release create "$GITHUB_REF_NAME" dist/*.whl dist/*.tgz --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
