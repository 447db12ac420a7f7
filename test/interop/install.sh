#!/usr/bin/env bash
# Installs the outside programs that the interop tests talk to. Each script in install/ skips what is already there.
set -euo pipefail
cd "$(dirname "$0")/../.."
export INTEROP_DIR="$PWD/.interop"
mkdir -p "$INTEROP_DIR"

# from_debian COMMAND PACKAGE
from_debian() {
  PATH="$PATH:/usr/sbin" command -v "$1" >/dev/null && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >/dev/null
}

# from_conda COMMAND PACKAGE: the program lands in .interop/COMMAND/bin
from_conda() {
  [ -x "$INTEROP_DIR/$1/bin/$1" ] && return
  command -v micromamba >/dev/null || { echo "Install micromamba: it fetches $2 from conda-forge." >&2; exit 1; }
  micromamba create -y -q -p "$INTEROP_DIR/$1" -c conda-forge "$2"
}

# from_npm FOLDER PACKAGE@VERSION...: the packages land in .interop/FOLDER/node_modules
from_npm() {
  local folder="$INTEROP_DIR/$1"
  shift
  [ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ] && return
  mkdir -p "$folder"
  npm install --silent --no-audit --no-fund --prefix "$folder" "$@"
  echo "$*" >"$folder/installed"
}

for script in test/interop/install/${1:-*}.sh; do
  source "$script"
done
