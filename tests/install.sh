#!/bin/sh
# Installs polymut from its package and from a clone of HEAD. With the sources gone, each binary must judge the example.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet . "$work/checkout"
cd "$work"
cp -R checkout/fixtures/example example

(cd checkout && cargo package --quiet --locked --no-verify --target-dir ../packed)
mkdir unpacked
tar -xzf packed/package/polymut-*.crate -C unpacked --strip-components 1
cargo install --quiet --locked --target-dir built --root from-package --path unpacked
# A build that was cached by the package's folder would prove nothing about the clone.
cargo clean --quiet --release --target-dir built --manifest-path unpacked/Cargo.toml --package polymut
cargo install --quiet --locked --target-dir built --root from-git --git "file://$work/checkout" polymut

checkout/fixtures/install-example.sh example
rm -rf checkout packed unpacked built
cd example
for way in from-package from-git; do
  [ "$(ls "../$way/bin")" = polymut ] || { echo "$way: more than one binary is installed" >&2; exit 1; }
  "../$way/bin/polymut" run --no-cache >"../$way.txt"
  for language in rust python typescript java; do
    grep -E "^[a-z]+ +$language +[0-9.]+% +[0-9.]+% " "../$way.txt" || { echo "$way: no score for $language" >&2; exit 1; }
  done
  "../$way/bin/polymut" clean
done
