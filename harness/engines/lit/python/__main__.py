"""The entry of the archive, which also ends the binary, so that CMake can give the binary to Python."""

import sys

# lit's package may be in the source tree, where nothing is to be written.
sys.dont_write_bytecode = True

import warpcheck_lit

warpcheck_lit.main()
