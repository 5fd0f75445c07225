#!/usr/bin/env bash
# Installs the linters that are missing, and runs them on every kind of source. Needs npm, for the report's script.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

cargo fmt --all --check
cargo clippy --workspace --all-targets --locked -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --no-deps --locked --quiet

has shellcheck || apt_install shellcheck
shellcheck -x .ci/run scripts/*.sh config/*.sh

pip_install mypy 'mypy==2.5.0' 'ruff==0.17.8'
"$tools/python/bin/ruff" check --no-cache scripts harness examples
"$tools/python/bin/ruff" format --no-cache --check scripts harness examples
"$tools/python/bin/mypy" --strict --cache-dir "$tools/mypy-cache" --ignore-missing-imports scripts/*.py scripts/record_instructions harness/engines/lit/python

has npm || apt_install npm
[ -e "$tools/node/node_modules/.bin/tsc" ] || npm install --silent --prefix "$tools/node" typescript@5 eslint@8
"$tools/node/node_modules/.bin/tsc" --allowJs --checkJs --noEmit --strict --target es2020 harness/report/page.js
"$tools/node/node_modules/.bin/eslint" --no-eslintrc --env browser,es2020 \
    --config <(echo '{"extends": "eslint:recommended"}') harness/report/page.js
