#!/usr/bin/env bash
# Publishes the workspace's crates that crates.io lacks: `cargo publish --workspace` alone refuses
# to go on once any of them is there. The arguments are passed to it. Needs jq.
set -euo pipefail
cd "$(dirname "$0")/.."

is_published() { cargo info --quiet --registry crates-io "$1" >/dev/null 2>&1; }

crates=$(cargo metadata --no-deps --format-version 1 |
  jq --raw-output '.packages[] | select(.publish != []) | "\(.name) \(.version)"')
arguments=(--workspace --locked "$@")
missing=0
while read -r name version; do
  if is_published "$name@$version"; then
    arguments+=(--exclude "$name")
  elif [ -n "${GITHUB_ACTIONS:-}" ] && ! is_published "$name"; then
    # Stop now, and not after the crates that it depends on have gone out.
    echo "error: $name is not on crates.io, and a workflow's token cannot create it: run $0 by hand" >&2
    exit 1
  else
    missing=$((missing + 1))
  fi
done <<<"$crates"

if [ "$missing" = 0 ]; then
  echo "crates.io has every crate."
else
  cargo publish "${arguments[@]}"
fi
