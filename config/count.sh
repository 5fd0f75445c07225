#!/bin/sh
# Succeeds when standard input has exactly the given number of lines.
found=$(wc -l)
[ "$found" -eq "$1" ] || { echo "count: error: expected $1 lines, found $found" >&2; exit 1; }
