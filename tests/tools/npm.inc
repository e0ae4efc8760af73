# Defines the functions with which the installers fill `$tools`.

# from_npm FOLDER PACKAGE...: installs exactly these packages, unless that has been done.
from_npm() {
  folder=$tools/$1
  shift
  [ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ] && return
  rm -rf "$folder"
  npm install --prefix "$folder" --silent --no-audit --no-fund --no-package-lock "$@"
  echo "$*" >"$folder/installed"
}
