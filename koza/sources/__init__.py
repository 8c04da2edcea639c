"""These modules find the reader of a user's model, and apply the user's options."""
