#!/bin/sh
# Installs nextest, and the tools that package a Rust extension for Python and for Node.
set -eu
cd "$(dirname "$0")/../../.."
hosts=target/tools/rust-hosts
python="maturin==1.17.1 setuptools==80.9.0 setuptools-rust==1.12.0 pytest==9.2.0"
node="@napi-rs/cli@3.12.0"
nextest="cargo-nextest=0.9.132"

[ "$(cat "$hosts/installed" 2>/dev/null)" = "$PWD $python $node $nextest" ] && exit 0
rm -rf "$hosts" target/tools/nextest
python3 -m venv "$hosts/venv"
# shellcheck disable=SC2086 # one word for each package
"$hosts/venv/bin/python" -m pip install --quiet --disable-pip-version-check $python
npm install --silent --no-audit --no-fund --no-package-lock --prefix "$hosts" "$node"
micromamba create --quiet --yes --prefix "$PWD/target/tools/nextest" --channel conda-forge --no-deps "$nextest"
echo "$PWD $python $node $nextest" >"$hosts/installed"
