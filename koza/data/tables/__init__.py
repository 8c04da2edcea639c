"""Each kind of place that holds events has one module here.

A file format's module has `read(location) -> Table`, `require_writable(location, names)`,
`write(location, types, chunks, title)`, and `read_title(location)`, which returns the title that
`write` stored, or None for a file that has none or cannot be read.
"""
