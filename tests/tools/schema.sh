#!/bin/sh
# Installs the schemas that reports must meet, and a validator.
set -eu
cd "$(dirname "$0")/../.."

packages="mutation-testing-report-schema@3.9.0 ajv@8.20.0 @microsoft/jest-sarif@1.0.0-beta.0"
folder=target/tools/schema
[ "$(cat $folder/installed 2>/dev/null)" != "$packages" ] || exit 0
mkdir -p $folder
# shellcheck disable=SC2086
npm install --prefix $folder --silent --no-audit --no-fund --no-package-lock $packages
echo "$packages" >$folder/installed
