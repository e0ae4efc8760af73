#!/bin/sh
# Installs Gradle, and the jars that the Java tests and lints need, under target/tools.
set -eu
cd "$(dirname "$0")/../.."
tools=$PWD/target/tools
stamp="$tools $(cksum <tests/tools/java.sh)"
[ "$(cat "$tools/java/installed" 2>/dev/null)" = "$stamp" ] && exit 0
rm -rf "$tools/java" "$tools/gradle"

jars() {
  folder=$tools/java/$1
  shift
  for artifact; do
    mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy -Dartifact="$artifact" -DoutputDirectory="$folder"
  done
}
jars format com.google.googlejavaformat:google-java-format:1.28.0:jar:all-deps
jars junit4 junit:junit:4.13.2 org.hamcrest:hamcrest-core:1.3
jars junit5 org.junit.jupiter:junit-jupiter-api:5.14.4 org.junit.jupiter:junit-jupiter-params:5.14.4 \
  org.junit.platform:junit-platform-launcher:1.14.4 org.junit.platform:junit-platform-engine:1.14.4 \
  org.junit.platform:junit-platform-commons:1.14.4 org.opentest4j:opentest4j:1.3.0 org.apiguardian:apiguardian-api:1.1.2

# Tests that run side by side must not fill Maven's local repository at once.
for fixture in java/darkroom java/gallery java/library example/members; do
  cp -R fixtures/$fixture "$tools/java/warm"
  mvn --batch-mode --quiet --file "$tools/java/warm/pom.xml" "$([ $fixture = java/gallery ] && echo verify || echo test)"
  rm -r "$tools/java/warm"
done

if command -v gradle >/dev/null; then
  mkdir "$tools/gradle"
elif command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --no-deps --prefix "$tools/gradle" --channel conda-forge gradle=9.3.1
else
  echo "The tests need Gradle. Put it on the PATH, or put micromamba there, which then installs it." >&2
  exit 1
fi
echo "$stamp" >"$tools/java/installed"
