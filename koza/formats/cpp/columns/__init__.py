"""A header's `score` takes the user's columns, and computes the model's variables from them."""
