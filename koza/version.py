"""The release number, which every written file records."""

VERSION = "0.2.0"
