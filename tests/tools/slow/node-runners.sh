#!/bin/sh
# Installs the other versions of vitest, Jest, mocha and Node, under target/tools.
set -eu
tools=$(cd "$(dirname "$0")/../../.." && pwd)/target/tools
. "$(dirname "$0")/../npm.inc"

node_version() {
  [ -x "$tools/$1/bin/node" ] || micromamba create --yes --quiet --prefix "$tools/$1" --channel conda-forge "nodejs=$2"
}

from_npm jest30 jest@30.5.2 jest-environment-jsdom@30.5.2 ts-jest@29.4.15 typescript@5.9.3 @types/jest@30.0.0 @swc/core@1.13.5 @swc/jest@0.2.39
from_npm react-scripts react-scripts@5.0.1 typescript@4.9.5
from_npm angular jest@29.7.0 jest-environment-jsdom@29.7.0 jest-preset-angular@14.6.0 typescript@5.7.3 rxjs@7.8.2 zone.js@0.15.1 tslib@2.8.1 \
  @angular/common@19.2.14 @angular/compiler@19.2.14 @angular/compiler-cli@19.2.14 @angular/core@19.2.14 @angular/platform-browser@19.2.14 @angular/platform-browser-dynamic@19.2.14
from_npm mocha10 mocha@10.8.2
from_npm mocha12 mocha@12.0.3
node_version node22 22.22.3
node_version node24 24.16.0
from_npm vitest1 vitest@1.6.1 vite@5.4.21 jsdom@26.1.0
from_npm vitest2 vitest@2.1.9 vite@5.4.21 jsdom@26.1.0
PATH=$tools/node22/bin:$PATH
from_npm vitest5 vitest@5.1.2 vite@8.3.4 jsdom@26.1.0
