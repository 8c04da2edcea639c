"""The release number, which every written file records."""

VERSION = "0.1.0"
