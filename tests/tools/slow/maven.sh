#!/bin/sh
# Installs Maven 4 under target/tools.
set -eu
cd "$(dirname "$0")/../../.."
folder=$PWD/target/tools/maven-4
version=4.0.0-rc-5
[ -x "$folder/apache-maven-$version/bin/mvn" ] && exit 0

mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
  -Dartifact="org.apache.maven:apache-maven:$version:tar.gz:bin" -DoutputDirectory="$folder"
tar -xzf "$folder/apache-maven-$version-bin.tar.gz" -C "$folder"
ln -sfn "apache-maven-$version/bin" "$folder/bin"
