"""koza refuses a TensorFlow graph past this size, which lies far above real use."""

MAX_OPERATORS = 50_000  # with every call of a function written out
