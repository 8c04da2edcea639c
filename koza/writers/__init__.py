"""One module a format. A writer takes a neutral model and never tests for a framework."""
