"""These limits add to those of `koza.model.limits`."""

MAX_CONFIG_BYTES = 16 << 20
MAX_NESTING = 16  # of models within models
MAX_VALUES = 1 << 27  # that all layers together compute for one event
