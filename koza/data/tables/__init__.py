"""One module for each kind of place that holds events.

A file format's module has `read(location) -> Table`, `require_writable(location, names)` and
`write(location, types, chunks, title)`.
"""
