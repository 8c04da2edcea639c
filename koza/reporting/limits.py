"""These limits keep a page small. Its tables hold everything."""

MAX_DRAWN_OUTPUTS = 10
MAX_DRAWN_FOLDS = 10
MAX_DRAWN_INPUTS = 36  # unless the user asks for more
