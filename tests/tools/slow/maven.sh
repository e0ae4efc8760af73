#!/bin/sh
# Installs Maven 4 under target/tools.
set -eu
cd "$(dirname "$0")/../../.."
folder=$PWD/target/tools/maven-4
version=4.0.0-rc-5
[ -f "$folder/lib/maven-core-$version.jar" ] && exit 0
rm -rf "$folder"

mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
  -Dartifact="org.apache.maven:apache-maven:$version:tar.gz:bin" -DoutputDirectory="$folder"
tar -xzf "$folder/apache-maven-$version-bin.tar.gz" -C "$folder" --strip-components=1
