# No registry takes an upload back. So only the last job publishes, once all else has passed, and
# each of its steps skips what an earlier attempt has done.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch: # On a branch, this runs every job but `publish`.

permissions:
  contents: read

defaults:
  run:
    shell: bash # with pipefail

env:
  CARGO_INCREMENTAL: "0"
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  crates:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Every crate has the tag's version
        if: github.ref_type == 'tag'
        run: |
          diff <(echo "$GITHUB_REF_NAME") <(cargo metadata --no-deps --format-version 1 |
            jq --raw-output '[.packages[] | select(.publish != []) | "v" + .version] | unique[]')
      - name: Every crate builds from its archive
        run: cargo publish --workspace --locked --dry-run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux program needs the C library that it was built with, or a later one.
          - os: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - os: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - os: macos-15
          - os: macos-15-intel
          - os: windows-2025
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Install rustup in the container, and use its Python
        if: matrix.container
        run: |
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs |
            sh -s -- -y --no-modify-path --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp312-cp312/bin >>"$GITHUB_PATH"
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - run: pip install 'maturin>=1.9,<2' uv
      - run: cargo xtask dist --out dist
      - name: Each package reads a document
        run: |
          document=generator/tests/fixtures/pets.yaml
          uvx --from dist/*.whl toolsmith inspect "$document"
          npx --yes --package ./dist/*.tgz toolsmith inspect "$document"
      - name: A script runs, once its process has proved that it is confined
        if: runner.os != 'Windows'
        run: |
          result=$(uvx --from dist/*.whl toolsmith call generator/tests/fixtures/pets.yaml \
            run_read_script '{"script": "await sleep(1); return 6 * 7"}' --base-url http://127.0.0.1:9)
          test "$result" = 42
      - uses: actions/upload-artifact@v7
        with:
          name: built-${{ matrix.os }}
          path: |
            dist/*.whl
            dist/binaries
          if-no-files-found: error
          overwrite: true

  pack:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v8
        with:
          pattern: built-*
          path: dist
          merge-multiple: true
      - name: One npm package for every platform
        run: cargo xtask dist --out dist --npm-only --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: The packages are fit to upload
        run: |
          npx --yes --package ./dist/*.tgz toolsmith inspect generator/tests/fixtures/pets.yaml
          npm publish ./dist/*.tgz --dry-run --force # even if this version is out
          pipx run twine check --strict dist/*.whl
      - name: The release's notes are the changelog's top section
        run: |
          awk '/^## / { section++; next } section == 1' CHANGELOG.md >dist/notes.md
          test -s dist/notes.md
      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: |
            dist/*.whl
            dist/*.tgz
            dist/notes.md
          if-no-files-found: error
          overwrite: true

  # This job compiles nothing, so no dependency's build script runs with the right to publish.
  publish:
    if: github.ref_type == 'tag'
    needs: [ci, crates, pack]
    runs-on: ubuntu-latest
    timeout-minutes: 30 # as long as crates.io's token lasts
    environment: release
    concurrency: publish
    permissions:
      contents: write
      id-token: write # The registries trust this workflow, so no token is stored.
    env:
      NPM_PACKAGE: toolsmith-cli
      PRERELEASE: ${{ contains(github.ref_name, '-') }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/setup-node@v5
        with:
          node-version: 24 # Trusted publishing needs npm 11.5.1 or later.
          package-manager-cache: false
      - uses: actions/download-artifact@v8
        with:
          name: packages
          path: dist
      - run: mkdir wheels && cp dist/*.whl wheels # PyPI's action uploads all that a folder holds.

      - name: crates.io trusts this workflow
        id: crates-io
        uses: rust-lang/crates-io-auth-action@v1
      # Their own clients would find out only at the upload. The tokens are thrown away.
      - name: PyPI and npm trust this workflow
        run: |
          request() { curl --fail --silent --show-error --retry 3 "$@"; }
          identity() {
            request --oauth2-bearer "$ACTIONS_ID_TOKEN_REQUEST_TOKEN" "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=$1"
          }
          echo PyPI
          identity pypi | jq '{token: .value}' |
            request --json @- --output /dev/null https://pypi.org/_/oidc/mint-token
          echo npm
          token=$(identity npm:registry.npmjs.org | jq --raw-output .value)
          request --request POST --oauth2-bearer "$token" --output /dev/null \
            "https://registry.npmjs.org/-/npm/v1/oidc/token/exchange/package/$NPM_PACKAGE"
      - name: npm has this version, or will take it
        id: npm
        run: |
          if [ "$PRERELEASE" = true ]; then
            export NPM_CONFIG_TAG=next
            echo "NPM_CONFIG_TAG=$NPM_CONFIG_TAG" >>"$GITHUB_ENV"
          fi
          if [ -z "$(npm view "$NPM_PACKAGE@${GITHUB_REF_NAME#v}" version 2>/dev/null)" ]; then
            npm publish ./dist/*.tgz --dry-run
            echo missing=true >>"$GITHUB_OUTPUT"
          fi
      - name: Draft the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release view "$GITHUB_REF_NAME" >/dev/null ||
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --prerelease="$PRERELEASE" \
              --title "$GITHUB_REF_NAME" --notes-file dist/notes.md
          is_draft=$(gh release view "$GITHUB_REF_NAME" --json isDraft --jq .isDraft)
          if [ "$is_draft" = true ]; then
            gh release upload "$GITHUB_REF_NAME" dist/*.whl dist/*.tgz --clobber
          fi

      # First, since a crate that the program generates may depend on them.
      - name: Publish the crates
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.crates-io.outputs.token }}
        run: .github/publish-crates.sh --no-verify # The job `crates` has built them.
      - name: Publish the wheels
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
          skip-existing: true
      - name: Publish the npm package
        if: steps.npm.outputs.missing
        run: npm publish ./dist/*.tgz
      - name: Publish the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release edit "$GITHUB_REF_NAME" --draft=false
