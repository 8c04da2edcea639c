"""koza refuses a weight file past these sizes."""

MAX_NODES_READ = 10_000_000
MAX_NODES_WRITTEN = 4_000_000  # about 550 MB of text, for which TMVA::Reader needs several GB

# Outside the trees, the XML is held in memory.
MAX_TAGS = 1_000_000
MAX_BYTES = 1 << 28
MAX_TEXT = 1 << 26  # of one element; a matrix of four million weights fits

MAX_TRANSFORMATIONS = 32
MAX_DISTRIBUTIONS = 2000  # of Gauss and Uniform, each of which becomes a table of 10,000 numbers
