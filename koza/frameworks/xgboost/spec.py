"""XGBoost's files are known by their opening, and refused past these sizes."""

# Before release 1.1 there is no signature, so the booster's name after the header must serve.
BINARY_OPENING = rb"^binf|^(?s:.){137}\0{7}[ -~]+[\x04-\x08]\0{7}(gbtree|dart|gblinear)"

MAX_TREES = 1_000_000
MAX_NESTING = 32  # of UBJSON
MAX_ATTRIBUTES = 10_000  # of the old binary format
MAX_CATEGORY = 1 << 24  # from which XGBoost takes a code for invalid
