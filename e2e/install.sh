#!/usr/bin/env bash
# Shows that the last commit works outside its checkout:
# - `cargo install` builds the generator from the archives of `cargo package`, and it makes the same
#   crate as the checkout's generator, which is $TOOLSMITH if that is set.
# - A crate with no copy serves a call, with the runtime from git and from those archives.
set -euo pipefail

root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
# As in the workspace, so that dependencies compiled there are used again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target} CARGO_PROFILE_DEV_DEBUG=false
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
step() { printf -- '-- [%d s] %s\n' $SECONDS "$*"; }

if [ -z "${TOOLSMITH:-}" ]; then
  (cd "$root" && cargo test --quiet --workspace --locked --no-run)
  TOOLSMITH=$CARGO_TARGET_DIR/debug/toolsmith
fi
cp "$TOOLSMITH" "$work/toolsmith"
cd "$work"
git clone --quiet "$root" checkout
cp checkout/generator/tests/fixtures/pets.yaml .

step "Package"
published=$(cargo metadata --no-deps --format-version 1 --manifest-path checkout/Cargo.toml |
  jq --raw-output '.packages[] | select(.publish != []) | .name')
selection=()
for package in $published; do selection+=(--package "$package"); done
(cd checkout && cargo package --quiet --no-verify "${selection[@]}" --target-dir "$work/packaged")
echo '[patch.crates-io]' >patches.toml
for package in $published; do
  mkdir -p "archives/$package"
  tar --extract --file packaged/package/"$package"-[0-9]*.crate --directory "archives/$package" --strip-components 1
  ls "archives/$package"/{README.md,LICENSE-APACHE,LICENSE-MIT} >/dev/null
  # Each library's archive stands in for its release on the registry.
  [ "$package" = toolsmith ] || echo "$package.path = '$work/archives/$package'" >>patches.toml
done
patched=(--config "$work/patches.toml")

step "Install the generator from its archive"
cargo update --quiet --workspace --manifest-path archives/toolsmith/Cargo.toml "${patched[@]}"
cargo install --quiet --debug --locked --root installed --path archives/toolsmith "${patched[@]}"
./toolsmith generate pets.yaml --name pets --out by-checkout
installed/bin/toolsmith generate pets.yaml --name pets --out by-archive
diff --recursive by-checkout by-archive

# Takes the crate's name, the flag that names its runtime, and then cargo's own flags.
serves_a_call() {
  local generate=(installed/bin/toolsmith generate pets.yaml --name "$1" --out "$1" "$2")
  "${generate[@]}"
  [ ! -e "$1/runtime" ]
  cp "$1/Cargo.lock" tested.lock
  (cd "$1" && cargo build --quiet "${@:3}")
  python3 "$root/e2e/install/call.py" "$CARGO_TARGET_DIR/debug/$1-mcp"
  "${generate[@]}" --check
  if grep '^checksum' "$1/Cargo.lock" | grep --invert-match --fixed-strings --file <(grep '^checksum' tested.lock); then
    echo "$1: cargo chose versions that were not tested" >&2
    return 1
  fi
}

step "A crate with the runtime from git"
serves_a_call from-git --runtime-git="file://$work/checkout"
step "A crate with the runtime from the archives"
rm -rf checkout
serves_a_call from-archives --runtime-version "${patched[@]}"
step "Both crates served a call."
