"""One module for each kind of place that holds events.

A file format's module has `read(location) -> Table` and `write(location, chunks, title)`.
"""
