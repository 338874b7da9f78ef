#!/usr/bin/env bash
# Installs the generator from git and from the archives of `cargo package`. Each must generate a
# crate that builds and serves outside the checkout, and both the same one. Tests the last commit.
set -euo pipefail

root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
# As in the workspace, so that dependencies compiled there are used again.
export CARGO_PROFILE_DEV_DEBUG=false
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git clone --quiet "$root" checkout
cp checkout/generator/tests/fixtures/pets.yaml .

# Cargo takes a git checkout's files as unchanging, and would reuse its build of an earlier commit.
(cd checkout && cargo clean --quiet --package toolsmith-runtime --package toolsmith)
cargo install --quiet --debug --locked --root from-git --git "file://$work/checkout" toolsmith

(cd checkout && cargo package --quiet --no-verify --package toolsmith-runtime --package toolsmith \
  --target-dir "$work/packaged")
rm -rf checkout
for package in toolsmith toolsmith-runtime; do
  mkdir "$package"
  tar --extract --file packaged/package/"$package"-[0-9]*.crate --directory "$package" --strip-components 1
done
# The runtime's archive stands in for its release on the registry.
patch="patch.crates-io.toolsmith-runtime.path='$work/toolsmith-runtime'"
cargo update --quiet --workspace --manifest-path toolsmith/Cargo.toml --config "$patch"
cargo install --quiet --debug --locked --root from-archives --path toolsmith --config "$patch"
rm -rf toolsmith toolsmith-runtime

requests='{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"install","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}'

for install in from-git from-archives; do
  "$install/bin/toolsmith" generate pets.yaml --name installed --out "$install/crate"
  answers=$(cd "$install/crate" && cargo run --quiet --locked -- --stdio --base-url http://127.0.0.1:9 <<<"$requests")
  grep --quiet '"name":"pets_create"' <<<"$answers" || { echo "$install: no tools in: $answers"; exit 1; }
  "$install/bin/toolsmith" generate pets.yaml --name installed --out "$install/crate" --check
done
diff --recursive from-git/crate from-archives/crate
echo "Both installs generate the same crate, which builds and serves."
