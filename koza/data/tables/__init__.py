"""Each kind of place that holds events has one module here.

A file format's module has these functions:

    read(location, stamp) -> Table
    require_writable(location, names, jagged)
    write(location, types, chunks, title, jagged={}, taken=())
    read_title(location) -> the title that `write` stored, or None if there is none to be read

`types` gives the type of each column's values, and `jagged` the depth of those that hold lists.
`taken` are names that a ROOT tree's counters must avoid: those of the tree that it is a friend of.
"""
