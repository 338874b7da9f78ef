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

published=$(cargo metadata --no-deps --format-version 1 --manifest-path checkout/Cargo.toml | python3 -c '
import json, sys
print(*(package["name"] for package in json.load(sys.stdin)["packages"] if package["publish"] != []))')
selection=()
for package in $published; do selection+=(--package "$package"); done

# Cargo takes a git checkout's files as unchanging, and would reuse its build of an earlier commit.
(cd checkout && cargo clean --quiet "${selection[@]}")
cargo install --quiet --debug --locked --root from-git --git "file://$work/checkout" toolsmith

(cd checkout && cargo package --quiet --no-verify "${selection[@]}" --target-dir "$work/packaged")
rm -rf checkout
patches=()
for package in $published; do
  mkdir -p "archives/$package"
  tar --extract --file packaged/package/"$package"-[0-9]*.crate --directory "archives/$package" --strip-components 1
  # Each library's archive stands in for its release on the registry.
  [ "$package" = toolsmith ] || patches+=(--config "patch.crates-io.$package.path='$work/archives/$package'")
done
cargo update --quiet --workspace --manifest-path archives/toolsmith/Cargo.toml "${patches[@]}"
cargo install --quiet --debug --locked --root from-archives --path archives/toolsmith "${patches[@]}"
rm -rf archives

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
