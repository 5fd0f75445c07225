#!/bin/sh
# Succeeds when the command fails without crashing or, after --crash, when it crashes.
if [ "${1-}" = --crash ]; then
    shift
    LLVM_DISABLE_SYMBOLIZATION=1 "$@"
    status=$?
    [ "$status" -gt 128 ] && [ "$status" -le 192 ]
else
    "$@"
    status=$?
    # 126 and 127 mean that it never started, and the 64 above 128 stand for signals.
    [ "$status" -gt 192 ] || { [ "$status" -gt 0 ] && [ "$status" -lt 126 ]; }
fi
