import json
import shutil
import subprocess
from base64 import b64decode
from dataclasses import replace

import lxml.html
import matplotlib
import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import koza
from koza.model import Activation, Missing
from koza.scorers.process import compiler
from tests.support import (
    AWKWARD_NAMES,
    assert_same_scores,
    random_forest,
    random_network,
    toy_events,
)

FOREST = random_forest()
X, LABELS = toy_events()
MARKUP = "<script>alert(1)</script>"


def page_of(report, folder):
    report.save(folder / "report.html")
    return lxml.html.fromstring((folder / "report.html").read_text(encoding="utf-8"))


@pytest.fixture
def browser(tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox")
    options.add_argument("-headless")
    preferences = {
        "network.dns.disabled": True,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "network.trr.mode": 5,
        "services.settings.server": "data:,",
        "browser.region.network.url": "",
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "pdfjs.disabled": True,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    # Given the driver, selenium fetches nothing.
    driver = shutil.which("geckodriver")
    assert driver
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:
        yield firefox


def test_in_a_browser(browser, written, tmp_path):
    wrong = replace(FOREST, offset=FOREST.offset + 0.5)
    report = koza.validate(FOREST, written(wrong), X, LABELS, scorer="builtin", cuts="x0<1")
    report.save(tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())

    verdict = browser.find_element(By.TAG_NAME, "header")
    assert verdict.location["y"] < 50
    for part in ("Failed", report.scorer, report.source, report.convention, report.cause):
        assert part in verdict.text
    images = browser.find_elements(By.TAG_NAME, "img")
    assert [image.get_property("naturalWidth") for image in images] == [1024] * 5
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    for width in (1280, 500):
        browser.set_window_size(width, 900)
        assert browser.execute_script("return document.body.scrollWidth <= window.innerWidth")

    inputs = browser.find_element(By.CSS_SELECTOR, "#worst details")
    inputs.find_element(By.TAG_NAME, "summary").click()
    assert f"x0 = {np.float32(report.worst_events[0].inputs[0])!s}" in inputs.text
    for name, opening in (("roc.pdf", b"%PDF"), ("roc.png", b"\x89PNG")):
        browser.find_element(By.CSS_SELECTOR, f"[download='{name}']").click()
        WebDriverWait(browser, 30, 0.05, [FileNotFoundError]).until(
            lambda _, file=tmp_path / name, opening=opening: file.read_bytes().startswith(opening)
        )


def test_users_text_stays_text(stand_in, tmp_path):
    classes = (MARKUP, r"$\nonsense{$", "_t$^$ 粒子")
    variables = [*AWKWARD_NAMES, MARKUP]
    model = random_forest(n_inputs=7, n_outputs=3, classes=classes, inputs=())
    events, labels = toy_events(n_inputs=7, n_classes=3)
    path = stand_in(lambda x: model.predict(x) + 0.1, usage=lambda *_: f"// {MARKUP}")
    report = koza.validate(model, path, events, np.array(classes)[labels], variables=variables)
    with matplotlib.rc_context({"text.usetex": True}):
        page = page_of(report, tmp_path)
    assert not page.xpath("//script")
    assert all(text in page.text_content() for text in (*classes, *variables, f"// {MARKUP}"))
    assert len(page.xpath("//section[@id='scores']//figure")) == 3


def test_many_events_leave_the_page_small(stand_in, tmp_path):
    forest = random_forest(n_trees=30)
    events, labels = toy_events(300_000)
    path = stand_in(lambda x: forest.predict(x) + 1e-6 * x[:, :1])
    report = koza.validate(forest, path, events, labels, train_events=events, train_labels=labels)
    page = page_of(report, tmp_path)
    assert "KS" in page.text_content()
    assert (tmp_path / "report.html").stat().st_size < 2_000_000


def test_plots_in_a_folder_are_those_of_the_page(stand_in, tmp_path):
    network = random_network(last=Activation.LINEAR)
    report = koza.validate(network, stand_in(network.predict), X, X[:, 0])
    links = page_of(report, tmp_path).xpath("//a")
    in_page = {a.get("download"): b64decode(a.get("href").partition(",")[2]) for a in links}
    assert {
        path.name: path.read_bytes() for path in report.save_plots(tmp_path / "plots")
    } == in_page
    assert {"residuals.pdf", "residuals.png"} < set(in_page)


@pytest.mark.parametrize(
    ("model", "score"),
    [
        (random_forest(split_chance=0), None),  # one score for all events
        (random_forest(missing=Missing.routed(4, learned=False)), np.nan),
    ],
)
def test_degenerate_scores_still_give_a_page_and_json(model, score, stand_in, tmp_path):
    path = stand_in(model.predict if score is None else lambda x: np.full((len(x), 1), score))
    report = koza.validate(model, path, X, LABELS, cuts="x0 > 1000")
    assert report.verdict in page_of(report, tmp_path).text_content()
    assert json.loads(report.to_json())["max_difference"] == (0 if score is None else None)


def test_the_report_never_replaces_another_kind_of_file(written):
    report = koza.validate(FOREST, path := written(FOREST), scorer="builtin")
    with pytest.raises(koza.KozaError, match=r"must end in \.html"):
        report.save(path)


def test_the_lines_on_the_page_apply_the_file(written, tmp_path):
    report = koza.validate(FOREST, written(FOREST, "tagger.h"))
    (lines,) = page_of(report, tmp_path).xpath("//section[@id='usage']/pre/text()")
    event = ", ".join(f"{value:.9e}f" for value in X[0])
    main = f'#include <cstdio>\nint main() {{ std::printf("%.17g", score({{{event}}})[0]); }}'
    (tmp_path / "main.cpp").write_text(f"{lines}\n{main}")
    subprocess.run([*compiler(), "-std=c++17", "main.cpp", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(tmp_path / "main")
    assert_same_scores(np.array([[float(printed)]]), FOREST.predict(X[0]), 1e-6)
