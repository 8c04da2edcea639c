"""What the reader, the writer and the scorer of one format all need to know of it."""
