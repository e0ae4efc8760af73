#!/bin/sh
# Installs the jars of TestNG under target/tools, for the lint of its driver.
set -eu
cd "$(dirname "$0")/../.."
folder=$PWD/target/tools/testng
stamp=$(cat tests/tools/testng.sh fixtures/java/regatta/pom.xml | cksum)
[ "$(cat "$folder/installed" 2>/dev/null)" = "$stamp" ] && exit 0
rm -rf "$folder"
mkdir -p "$folder"

# Running the fixture's tests also fills Maven's local repository, which tests must not do side by side.
cp -R fixtures/java/regatta "$folder/warm"
mvn --batch-mode --quiet --file "$folder/warm/pom.xml" test \
  org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory="$folder"
rm -r "$folder/warm"
echo "$stamp" >"$folder/installed"
