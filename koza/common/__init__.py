"""These modules handle files, text and optional packages for every other part."""
