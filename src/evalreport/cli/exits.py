"""The exit codes."""

DONE = 0
GATE_FAILED = 1
REFUSED = 2
FAILED = 3
