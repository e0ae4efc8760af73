#!/bin/sh
# Installs vitest 5, and the Node that it needs, under target/tools.
set -eu
tools=$(cd "$(dirname "$0")/../../.." && pwd)/target/tools
set -- vitest@5.1.2 vite@8.3.4 jsdom@26.1.0

[ -x "$tools/vitest5-node/bin/node" ] || micromamba create --yes --quiet --prefix "$tools/vitest5-node" --channel conda-forge nodejs=22.22.3
[ "$(cat "$tools/vitest5/installed" 2>/dev/null)" = "$*" ] && exit 0
rm -rf "$tools/vitest5"
mkdir "$tools/vitest5"
cd "$tools/vitest5"
echo '{ "private": true }' >package.json
PATH=$tools/vitest5-node/bin:$PATH npm install --silent --no-audit --no-fund --no-package-lock "$@"
echo "$*" >installed
