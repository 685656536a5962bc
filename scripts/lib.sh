# Shared by the scripts. Sourcing it moves to the checkout and turns on strict mode.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

missing() { # WHAT APT_PACKAGES
  printf 'Hearth needs %s. On Debian or Ubuntu:\n  sudo apt install %s\n' "$1" "$2" >&2
  exit 1
}

# Installs a Debian package if that takes no password, and otherwise says how.
install_program() { # PROGRAM APT_PACKAGE
  command -v "$1" >/dev/null && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo -n)
  { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"; } ||
    missing "$1" "$2"
}
