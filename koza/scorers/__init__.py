"""These modules install, compile and run outside programs, such as ROOT."""
