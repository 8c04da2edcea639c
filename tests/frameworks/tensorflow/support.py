"""These functions build small TensorFlow files, and score them apart from koza."""

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1


def weights(*shape):
    return np.random.default_rng(shape).normal(0, 0.5, shape).astype(np.float32)


def events(width, count=50):
    return np.random.default_rng(1).normal(size=(count, width)).astype(np.float32)


def placeholder(*shape, name="x", dtype=tf.float32):
    return v1.placeholder(dtype, (None, *shape), name)


def save_graph(folder, build, name="graph.pb"):
    """Save the graph that `build` makes, and give its path and a function that runs it."""
    with tf.Graph().as_default() as graph:
        output = build()
    tf.io.write_graph(graph, str(folder), name, as_text=not name.endswith(".pb"))

    def run(**feeds):
        # Where oneDNN is on, TensorFlow's remapper mistakes `maximum(x, 3 * x)` for a leaky ReLU.
        config = v1.ConfigProto()
        rewrites = config.graph_options.rewrite_options
        rewrites.remapping = rewrites.OFF
        with v1.Session(graph=graph, config=config) as session:
            return session.run(output, {f"{name}:0": value for name, value in feeds.items()})

    return folder / name, run
