import numpy as np
import pytest

import koza
from koza.training import Trainer
from tests.support import assert_same_scores
from tests.training.toys import auc, labelled, sample_of, train, with_undefined


def test_the_scaling_is_that_of_the_training_events_alone():
    events = labelled()
    trainer = Trainer(events, "y ~ *", [3], held_out=0.5, scaling={"x1": "minmax"})
    network, chosen = trainer.network(), sample_of(trainer).training
    x0, x1 = (events[name][chosen].astype(float) for name in ("x0", "x1"))
    assert len(chosen) == 300
    np.testing.assert_allclose(network.shift[:2], [x0.mean(), x1.min()])
    np.testing.assert_allclose(1 / network.scale[:2], [x0.std(), np.ptp(x1)])


def test_units_do_not_matter():
    events = labelled()
    in_mev = {**events, "x0": 1024 * events["x0"].astype(float) + 2048}
    assert_same_scores(train(in_mev).predict(in_mev), train(events).predict(events), 1e-4)


def test_a_constant_column_has_no_say_even_when_it_later_varies(tmp_path):
    events = {**labelled(), "run": np.full(600, 284500)}
    network = train(events)
    assert auc(network, events) > 0.7
    assert np.array_equal(
        network.predict({**events, "run": np.zeros(600)}), network.predict(events)
    )
    assert koza.convert(network, tmp_path / "net.yaml").checks


@pytest.mark.parametrize("marker", [-999, -9999, 999])
def test_a_marker_does_not_hide_the_defined_values(marker):
    events, unseen = (with_undefined(marker=marker, seed=seed) for seed in (0, 1))
    defined = {name: values[unseen["eta"] != marker] for name, values in unseen.items()}
    assert auc(train(events, epochs=15), defined) > 0.85
    assert auc(train(events, epochs=15, undefined=()), defined) < 0.65


def test_the_network_can_tell_a_marker_from_every_defined_value():
    events = with_undefined(marker=-5000)
    events["y"] = events["eta"] == -5000
    assert auc(train(events, "y ~ eta + pt", undefined=-5000), events) == 1


def test_a_number_among_the_others_is_no_marker():
    events = labelled()
    events["x0"] = np.append(-999, np.random.default_rng(0).uniform(-990, 0, 599))
    assert len(train(events).layers) == 3


def both_sided():
    events = with_undefined()
    events["eta"][:50] = 9999
    events["pt"][50:300] = -999
    return events


def test_the_network_gives_the_loss_that_training_saw():
    events = both_sided()
    trainer = Trainer(events, "y ~ *", [5], epochs=5, verbose=False)
    network, held_out = trainer.run(), sample_of(trainer).held_out
    p, y = network.predict(events)[held_out, 0], events["y"][held_out]
    history = network.history
    assert history.held_out_loss.min() == pytest.approx(-np.log(np.where(y, p, 1 - p)).mean(), 1e-6)
    assert history.auc[history.best_epoch - 1] == pytest.approx(koza.roc_curve(y, p).auc, 1e-6)


@pytest.mark.parametrize("suffix", [".yaml", ".json", ".xml", ".onnx", ".h"])
def test_markers_stay_exact_in_every_format(suffix, tmp_path):
    events = both_sided()
    network = train(events, epochs=15)
    report = koza.validate(network, koza.convert(network, tmp_path / f"net{suffix}").path, events)
    assert report.passed, report
