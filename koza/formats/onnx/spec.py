"""The names in an ONNX file of koza's."""

INPUT = "inputs"
OUTPUT = "scores"
# Keys of the metadata, each for a JSON list of names.
VARIABLES_KEY = "variables"
OUTPUTS_KEY = "outputs"
