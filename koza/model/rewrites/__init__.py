"""A rewrite turns one model into another, and changes no event's score."""
