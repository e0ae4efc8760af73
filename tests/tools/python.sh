#!/bin/sh
# Installs what the Python tests and lints need into target/tools/venv.
set -eu
cd "$(dirname "$0")/../.."
venv=target/tools/venv
packages="pytest==9.2.0 pytest-cov==7.1.0 pytest-xdist==3.9.0 ruff==0.17.8 mypy==2.5.0 uv==0.13.15"

[ "$(cat "$venv/installed" 2>/dev/null)" = "$PWD $packages" ] && exit 0
python3 -m venv --clear "$venv"
# shellcheck disable=SC2086 # one word for each package
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check $packages
echo "$PWD $packages" >"$venv/installed"
