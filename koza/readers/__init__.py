"""One module a source. A framework's quirks end here."""
