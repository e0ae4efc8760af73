#!/bin/sh
# Judges the example with the Windows build under Wine, and requires the fast engine and the verdicts that Linux gives.
# It needs x86-64 Linux with rustup, micromamba, what tests/run.sh needs, and Debian's wine and gcc-mingw-w64-x86-64.
# Arguments go to `polymut run` on both systems.
set -eu
cd "$(dirname "$0")/.."
checkout=$PWD
tools=$checkout/target/tools/wine
target=x86_64-pc-windows-gnu
toolchain=$(rustc --version | cut -d' ' -f2)-$target
maven=3.9.9
packages="python=3.12 nodejs=20 openjdk=17"
export WINEPREFIX="$tools/prefix" WINEDEBUG=-all
drive=$WINEPREFIX/drive_c

# Python cannot start under Wine if its output is a file.
in_wine() {
  wine "$@" </dev/null 2>&1 | cat
}

install_tools() {
  rm -rf "$tools"
  mkdir -p "$tools"
  wine winecfg -v win10
  # Wine 8 lacks the library from which Rust programs get random bytes.
  [ -e "$drive/windows/system32/bcryptprimitives.dll" ] ||
    echo 'char SystemFunction036(void *, long); int ProcessPrng(void *bytes, long long size) { return SystemFunction036(bytes, size); }' |
    x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 -o "$drive/windows/system32/bcryptprimitives.dll"
  # shellcheck disable=SC2086 # one word for each package
  micromamba create --quiet --yes --platform win-64 --prefix "$drive/conda" --channel conda-forge $packages
  (cd "$tools" && mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack \
    -Dartifact=org.apache.maven:apache-maven:$maven:zip:bin -DoutputDirectory="$drive")
  # Wine's cmd does not expand a wildcard after quotes.
  sed -i '/^for %%i in .*classworlds/s/"%MAVEN_HOME%"\(.*\)\*/%MAVEN_HOME%\1*.jar/' "$drive/apache-maven-$maven/bin/mvn.cmd"
  RUSTUP_HOME=$drive/rustup rustup toolchain install --no-self-update --force-non-host --profile minimal "$toolchain"
}

# Linux downloads the example's packages, so that Wine needs no network.
install_example() {
  rm -rf "$drive/example" "$tools/example"
  for copy in "$drive/example" "$tools/example"; do
    git init --quiet "$copy"
    cp -R fixtures/example/. "$copy"
  done
  fixtures/install-example.sh "$tools/example"
  (cd "$drive/example/booking" && npm install --silent --no-audit --no-fund --no-package-lock --os=win32 --ignore-scripts --no-bin-links)
  in_wine python -m venv --without-pip 'C:\example\fleet\.venv'
  python3 -m pip install --quiet --disable-pip-version-check --no-compile --target "$drive/example/fleet/.venv/Lib/site-packages" pytest==9.2.0 colorama==0.4.6
}

verdicts() {
  jq --raw-output '.files | to_entries[] | .key as $file | .value.mutants[] | [$file, .id, .status, .engine] | @tsv' "$1/.polymut/report.json"
}

stamp="$toolchain $maven $packages"
if [ "$(cat "$tools/installed" 2>/dev/null)" != "$stamp" ]; then
  install_tools
  echo "$stamp" >"$tools/installed"
fi
export WINEPATH="C:\\conda;C:\\conda\\Library\\bin;C:\\apache-maven-$maven\\bin;C:\\rustup\\toolchains\\$toolchain\\bin"
install_example
rustup target add $target
cargo build --locked
cargo build --locked --target $target

(cd "$tools/example" && "$checkout/target/debug/polymut" run "$@")
(
  cd "$drive/example"
  export JAVA_HOME='C:\conda\Library\lib\jvm' MAVEN_ARGS="--offline -Dmaven.repo.local=Z:$HOME/.m2/repository"
  in_wine "$checkout/target/$target/debug/polymut.exe" run "$@"
)
verdicts "$tools/example" >"$tools/linux.tsv"
verdicts "$drive/example" | diff "$tools/linux.tsv" -
echo "Wine and Linux agree on $(grep -c 'fast$' "$tools/linux.tsv") verdicts of the fast engine."
