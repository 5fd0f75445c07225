#!/usr/bin/env bash
# Installs what is missing, and runs the conformance suites. Arguments go to `warpcheck run`.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
install_compilers_and_devices
cargo run --release --locked --quiet -- run suites --succinct "$@"
