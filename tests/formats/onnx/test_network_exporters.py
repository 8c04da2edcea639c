"""Networks from PyTorch's two exporters and from tf2onnx give the scores of ONNX Runtime."""

import numpy as np
import pytest
import torch
from torch import nn

import koza
from koza import Graph, KozaError, Network
from tests.formats.onnx.support import assert_holds, saved

pytestmark = pytest.mark.filterwarnings("ignore")  # the exporters' own


class Module(nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, *inputs):
        return self.function(*inputs, *self.layers)


def chain():
    norm = nn.BatchNorm1d(6)
    norm.running_mean.normal_(), norm.running_var.uniform_(0.5, 2)
    hidden = [nn.Linear(4, 6), norm, nn.SiLU(), nn.Dropout(), nn.Linear(6, 5), nn.GELU()]
    layers = nn.Sequential(*hidden, nn.Linear(5, 5), nn.ELU(), nn.Linear(5, 1), nn.Sigmoid())
    return Module(lambda x, layers: layers((x - 2) / 3).squeeze(-1), layers), [(4,)]


def residual():
    def forward(x, first, norm, second, last):
        h = first(x)
        h = h + second(nn.functional.mish(norm(h)))
        return last(h).log_softmax(1), h[:, ::2].clamp(-1, 1).std(1)

    return Module(forward, nn.Linear(4, 6), nn.LayerNorm(6), nn.Linear(6, 6), nn.Linear(6, 2)), [
        (4,)
    ]


def deep_set():
    def forward(tracks, jet, phi, embedding, rho):
        mask = (tracks[..., :1] > -0.5).float()
        h = phi(tracks.reshape(-1, 3)).relu().view(tracks.size(0), 5, -1)
        mean = (h * mask).sum(1) / mask.sum(1).clamp(min=1)
        peak = h.masked_fill(mask == 0, -1).transpose(0, 1).max(0).values
        kind = (jet[:, 0].abs() * 2).long().clamp(max=3)
        codes = nn.functional.one_hot(kind, 4).float()
        return rho(torch.cat([mean, peak, embedding(kind), codes, jet], 1))

    return Module(forward, nn.Linear(3, 4), nn.Embedding(4, 2), nn.Linear(16, 1)), [(5, 3), (2,)]


def images():
    layers = nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1, groups=2), nn.BatchNorm2d(4), nn.PReLU(4)),
        *(nn.MaxPool2d(2, ceil_mode=True), nn.Conv2d(4, 2, 2, dilation=2), nn.Flatten(2)),
        *(nn.Conv1d(2, 4, 2, stride=2, padding=2, padding_mode="reflect"), nn.GroupNorm(2, 4)),
        *(nn.AvgPool1d(2, 1, 1), nn.Hardswish(), nn.AdaptiveAvgPool1d(1), nn.Flatten()),
    )
    return layers, [(2, 7, 8)]


def exported(make, folder, batch=None, **settings):
    torch.manual_seed(0)
    module, shapes = make()
    examples = tuple(torch.randn(batch or 3, *shape) for shape in shapes)
    names = [f"input_{index}" for index in range(len(shapes))]
    if batch is None and settings["dynamo"]:
        open_ = torch.export.ShapesCollection()
        for example in examples:
            open_[example] = {0: torch.export.Dim.DYNAMIC}
        settings["dynamic_shapes"] = open_.dynamic_shapes(module, examples)
    elif batch is None:
        settings["dynamic_axes"] = {name: {0: "batch"} for name in names}
    path = folder / "model.onnx"
    torch.onnx.export(module.eval(), examples, path, input_names=names, verbose=False, **settings)
    return path


@pytest.mark.parametrize(
    ("make", "form"), [(chain, Network), (residual, Graph), (deep_set, Graph), (images, Graph)]
)
@pytest.mark.parametrize(
    "settings",
    [
        {"dynamo": False, "opset_version": 12},
        {"dynamo": False, "opset_version": 20, "batch": 1},
        {"dynamo": False, "opset_version": 17, "batch": 16},
        {"dynamo": True},
    ],
    ids=str,
)
def test_pytorch(make, form, settings, tmp_path):
    assert type(assert_holds(exported(make, tmp_path, **settings))) is form


def test_a_chain_in_pieces_keeps_its_layers(tmp_path):
    model = assert_holds(exported(chain, tmp_path, dynamo=False, opset_version=9))
    assert model.size.startswith("4-6-5-5-1 (swish, gelu, elu, sigmoid)")


def test_attention_and_recurrent_layers_are_both_named(tmp_path):
    def make():
        layers = nn.MultiheadAttention(4, 2, batch_first=True), nn.GRU(4, 3, batch_first=True)
        return Module(lambda x, attend, gru: gru(attend(x, x, x)[0])[0], *layers), [(5, 4)]

    with pytest.raises(KozaError, match=r"recurrent layers and loops \(GRU\); attention"):
        koza.load(exported(make, tmp_path, dynamo=False))


def test_tf2onnx(tmp_path):
    import tensorflow as tf
    import tf2onnx

    def weights(*shape):
        return np.random.default_rng(0).normal(size=shape).astype(np.float32) / 2

    def forward(image, tracks):
        h = tf.nn.conv2d(image, weights(3, 2, 2, 3), 2, "SAME")
        h = tf.nn.avg_pool2d(tf.nn.max_pool2d(tf.nn.selu(h), 2, 1, "SAME"), 2, 2, "SAME")
        mask = tf.cast(tf.reduce_any(tracks > 0.5, -1, keepdims=True), tf.float32)
        phi = tf.nn.swish(tf.tensordot(tracks, weights(3, 4), 1))
        pooled = tf.einsum("bto,btf->bf", mask, phi)
        codes = tf.one_hot(tf.argmax(tracks[:, 0], 1), 3)
        row = tf.concat([tf.reshape(h, [tf.shape(h)[0], -1]), pooled, codes], 1)
        return tf.nn.softmax(row @ weights(13, 3)), tf.nn.l2_normalize(pooled, 1)

    signature = [
        tf.TensorSpec([None, 6, 4, 2], name="image"),
        tf.TensorSpec([None, None, 3], name="tracks"),
    ]
    proto, _ = tf2onnx.convert.from_function(tf.function(forward), signature, opset=15)
    model = assert_holds(saved(proto, tmp_path), shapes={"tracks": (5, 3)})
    assert model.input_shapes == (("image", (6, 4, 2)), ("tracks", (5, 3)))
