#!/usr/bin/env bash
# Installs what is missing, and runs all tests. Arguments go to `cargo test`.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
install_toolkits
install_compilers_and_devices
# The tests compare warpcheck with these, whichever toolchains the suites run on.
for version in 14 19 22; do install_llvm "$version"; done
apt_install cmake make llvm-19-dev entr
pip_install lit 'lit==23.*' psutil
ln -sf "$tools/python/bin/lit" "$tools/bin/lit"
cargo test --workspace --locked "$@"
