"""These limits keep a pass within time and memory."""

MAX_COMBINATIONS = 2_000  # of scanned values and variations; a grid grows quickly
