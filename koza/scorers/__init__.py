"""The consumers' own code, run in a child process."""
