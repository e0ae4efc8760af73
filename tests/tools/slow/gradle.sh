#!/bin/sh
# Installs the older versions of Gradle, a second JDK for toolchains, and a wrapper, under target/tools.
set -eu
cd "$(dirname "$0")/../../.."

install() {
  [ -x "target/tools/$1/bin/$2" ] || micromamba create --yes --quiet --no-deps --prefix "$PWD/target/tools/$1" --channel conda-forge "$3"
}
install gradle-7 gradle gradle=7.4.2
install gradle-8 gradle gradle=8.11.1
install gradle-jdk-11 javac openjdk=11.0.9.1

wrapper=target/tools/gradle-wrapper
if [ ! -f $wrapper/gradlew ]; then
  mkdir -p $wrapper
  touch $wrapper/settings.gradle
  target/tools/gradle-8/bin/gradle --no-daemon --quiet --offline --project-dir $wrapper --gradle-user-home "$PWD/target/tools/gradle/home" wrapper --no-validate-url
fi
