import logging
import os
import signal
import socket
from dataclasses import dataclass, fields
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest
from distributed import LocalCluster

import koza
from koza import KozaError
from koza.data import write_events
from koza.model import Network
from tests.scoring.support import (
    JETS,
    TAGGER,
    assert_holds,
    assert_lists,
    jet_scores,
    listed,
    named,
    saved_events,
)
from tests.support import random_forest, random_network

MODEL = random_network()


@dataclass(frozen=True, kw_only=True, eq=False)
class Fatal(Network):
    """Kills the worker that scores the fifth chunk, and notes where the cluster listens."""

    folder: Path
    client: int

    def _evaluate(self, events):
        assert os.getpid() != self.client
        processes = psutil.Process(), psutil.Process(self.client)
        sockets = [each for process in processes for each in process.net_connections()]
        with (self.folder / "hosts").open("a") as file:
            print(*(each.laddr.ip for each in sockets if each.status == "LISTEN"), file=file)
        calls = (self.folder / "hosts").read_text().count("\n")
        if calls >= 5 and not (self.folder / "killed").exists():
            (self.folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super()._evaluate(events)


def test_a_worker_is_killed_midway(tmp_path):
    inputs = ["a.root", "b.parquet"]
    for path in inputs:
        write_events(path, JETS)
    parts = {field.name: getattr(TAGGER, field.name) for field in fields(TAGGER)}
    model = Fatal(**parts, folder=tmp_path, client=os.getpid())
    flat = named(MODEL, "met", "nJet", "Sum$(Jet_pt)", "log(met)")
    summary = koza.score(model, inputs, "out", keep=["Mu_pt"], also={"flat": flat}, jobs=2)
    assert Path("killed").exists()
    for path in summary.paths:
        assert_lists(path, score=jet_scores(), Mu_pt=JETS["Mu_pt"], flat=flat.predict(JETS)[:, 0])
    assert listed("out") == [".koza", *inputs]
    assert set(Path("hosts").read_text().split()) == {"127.0.0.1"}


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_of_the_users_own(scheduler):
    models, X = [random_forest(seed) for seed in range(2)], saved_events("in.parquet")
    expected = np.where(np.arange(50)[:, None] % 2, models[1].predict(X), models[0].predict(X))
    koza.score(models, "in.parquet", "out.csv", fold_by="number", scheduler=scheduler)
    assert_holds("out.csv", expected)


def test_objects_friends_and_variations_on_a_cluster(scheduler):
    write_events("in.root", JETS)
    write_events("friend.parquet", {"pt_up": (up := JETS["Jet_pt"] * 2)})
    options = {"friend": "friend.parquet", "vary": {"up": {"Jet_pt": "pt_up"}}}
    koza.score(TAGGER, "in.root", "out.root", scheduler=scheduler, **options)
    assert_lists("out.root", score=jet_scores(), score_up=jet_scores(pt=up))


def test_a_workers_refusal_reaches_the_user(scheduler):
    saved_events("in.root", number=np.full(50, -1))
    with pytest.raises(KozaError, match=r"in\.root: column 'number': holds -1"):
        koza.score([MODEL] * 2, "in.root", "out.root", fold_by="number", scheduler=scheduler)
    assert not Path("out.root").exists()


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # Dask leaves its attempts open
def test_no_scheduler_answers():
    saved_events("in.root")
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(KozaError, match="no Dask scheduler answers"):
            koza.score(
                MODEL, "in.root", "out.root", scheduler=f"127.0.0.1:{unused.getsockname()[1]}"
            )
