#!/usr/bin/env bash
# Tests the ways in which warpcheck reaches a team: installation, a new crate, the manual's Cargo recipe, nextest,
# and the report in a browser. Installs from the last commit. Needs cargo-nextest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
install_toolkits
install_compilers_and_devices
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "failed: $1" >&2
    exit 1
}

# install_and_run NAME SOURCE...
install_and_run() {
    echo "== cargo install from $1"
    # Only the dependencies are kept: cargo would take a build from another source for up to date.
    cargo clean --quiet --locked --manifest-path "$checkout/Cargo.toml" --target-dir "$checkout/target/install" -p warpcheck
    cargo install --quiet --locked --debug --target-dir "$checkout/target/install" --root "$work/$1" "${@:2}"
    mkdir "$work/$1/empty"
    (cd "$work/$1/empty" && ../bin/warpcheck init && ../bin/warpcheck run --quiet)
}

git clone --quiet . "$work/clone"
install_and_run git --git "file://$work/clone" warpcheck
(cd "$work/clone" && cargo package --quiet --locked --no-verify -p warpcheck --target-dir "$work/packaged")
tar -xzf "$work"/packaged/package/warpcheck-*.crate -C "$work/packaged"
install_and_run package --path "$work"/packaged/warpcheck-*/

echo "== a new crate"
cargo new --quiet --lib --vcs none "$work/kernels"
cp Cargo.lock "$work/kernels"
(
    cd "$work/kernels"
    "$work/git/bin/warpcheck" init
    cargo add --quiet --dev warpcheck --path "$work/clone"
    grep -q '^warpcheck = { opt-level = 2' Cargo.toml || fail "init added no profile"
    # An optimised build takes minutes, and the recipe below makes one.
    run_tests() {
        cargo test --quiet --target-dir "$checkout/target/install" --test gpu \
            --config profile.dev.package.warpcheck.opt-level=0 -- "$@"
    }
    # fails_with MESSAGE ARGUMENT...
    fails_with() {
        local said
        if said=$(run_tests "${@:2}" 2>&1) || [[ $said != *"$1"* ]]; then fail "cargo test ${*:2} did not say: $1"; fi
    }
    run_tests
    run_tests matches-nothing
    fails_with 'every test was skipped' llvm14-new-sm_90
    printf '// MATRIX: nvptx\n// CHECK: define\nnot CUDA\n' > tests/gpu/broken.cu
    fails_with 'FAIL: broken.cu' ::validate
    echo '// MATRIX: nvtpx' > tests/gpu/broken.cu
    fails_with 'unknown backend' sm_70
)

echo "== the manual's Cargo recipe"
# The flag places this build, and the variable the recipe's.
CARGO_TARGET_DIR=$checkout/target/install \
    cargo test --quiet --workspace --locked --target-dir "$checkout/target" --test runner -- --ignored cargo_recipe

echo "== nextest, and the process that its tests share"
install_llvm 19
pip_install lit 'lit==23.*' psutil
PATH=$tools/python/bin:$PATH python3 scripts/test_nextest.py

echo "== nextest, in two partitions from an archive"
cargo nextest archive --cargo-quiet --locked -p polyc --archive-file "$work/tests.tar.zst"
from_archive=(--archive-file "$work/tests.tar.zst" --workspace-remap "$work/clone")
listed=$(cargo nextest list "${from_archive[@]}" --message-format oneline | wc -l)
for part in 1 2; do
    cargo nextest run "${from_archive[@]}" --partition "hash:$part/2" --color never 2>&1 | tee -a "$work/nextest.log" | tail -n 1
done
[ "$(grep -c '^ *PASS ' "$work/nextest.log")" -eq "$listed" ] || fail "the partitions did not pass each of the $listed tests once"
! grep -q 'PASS .*::device' "$work/nextest.log" || has nvidia-smi || fail "a device step passed with no device"

echo "== the report in a browser"
has chromium || apt_install chromium
cargo test --quiet --workspace --locked --test runner -- --ignored browser
