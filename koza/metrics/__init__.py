"""These figures say how well scores separate classes or fit targets."""
