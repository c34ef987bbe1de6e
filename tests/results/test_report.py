import contextlib
import csv
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import motefield
from motefield import Reason, field_of
from motefield.results.report import replay
from tests.metrics.test_three_dimensions import tower
from tests.rigs import mesh, rig

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
STATE = """() => everyNode.map((node) => [
    ...truth(node), ...(has("estimate", node) ? place("estimate", node) : [null, null]),
    peer("head", node), peer("route", node), has("died", node)])"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("the report is tested in a browser, and there is no chromium on PATH")
    with sync_playwright() as playwright:
        flags = [*OFFLINE, "--disable-gpu", "--disable-quic", "--no-first-run"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def opened(browser, tmp_path):
    @contextlib.contextmanager
    def opened(run):
        address = motefield.report(run, tmp_path / "page.html").as_uri()
        page, faults, requests = browser.new_page(offline=True), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        yield page
        assert (faults, requests) == ([], [address])
        page.close()

    return opened


@pytest.mark.parametrize("budget", [replay.MAX_CHANGES, 800])
def test_each_frame_is_the_state_of_its_time(opened, reserve, monkeypatch, budget):
    monkeypatch.setattr(replay, "MAX_CHANGES", budget)
    with opened(reserve) as page:
        times = page.evaluate("times")
        assert (len(times) > 1000) == (budget > 800)
        for share in 1, 0, 0.02, 0.7, 0.1:
            frame = round(share * (len(times) - 1))
            page.fill("#time", str(frame))
            nodes = reserve.nodes_at(times[frame])
            expected = nodes.select("x", "y", "x_est", "y_est", "head", "parent").to_numpy()
            expected = np.column_stack([expected, nodes["died_s"].is_not_null()])
            np.testing.assert_allclose(np.array(page.evaluate(STATE), float), expected, atol=0.06)


@pytest.mark.parametrize("z", [None, 12])
def test_a_thick_fields_errors_count_its_heights(opened, run, z):
    done = run(tower(z))
    with opened(done) as page:
        error_m = done.summary["localization_error_mean_m"]
        assert f"mean error: {error_m:.1f} m" in page.inner_text("#status")
        assert "plan view" in page.inner_text("#replay h2")
        assert "at (4, 6, 27)" in page.evaluate("describe(2)")


def test_the_controls_change_the_picture(opened, reserve):
    with opened(reserve) as page:
        error_m = reserve.summary["localization_error_mean_m"]
        assert f"mean error: {error_m:.0f}"[:-1] in page.inner_text("#status")
        pictures = set()
        for action in (
            lambda: None,
            lambda: page.get_by_label("UAVs").uncheck(),
            lambda: page.get_by_label("Animals").uncheck(),
            lambda: page.dblclick("#field"),
            lambda: page.fill("#time", "0"),
        ):
            action()
            pictures.add(page.evaluate("canvas.toDataURL()"))
        assert len(pictures) == 5
        page.click("#play")
        page.wait_for_function("() => slider.valueAsNumber > 2")
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


def test_losses_are_listed_by_cause(opened, star):
    with opened(star) as page:
        rows = [row.split() for row in page.locator("#packet-losses tr").all_inner_texts()[1:]]
        dropped = dict(star.events("dropped")["reason"].value_counts().rows())
        assert {row[0]: int(row[1]) for row in rows} == dropped != {}
        assert "receiver_busy" in page.inner_text("#frame-fates")


def test_users_text_stays_text(opened, run, reserve, hostile, tmp_path):
    with (tmp_path / "nodes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "x", "y", "anchor"), (hostile, 0, 0, 0), ("b", 0, 9, 0)])

    def lose(node):
        node.packets.drop(node.packets.generate(1), Reason(hostile, hostile))

    named = run(rig(mesh(2), {0: lose}, field=field_of(2, 0, 9, tmp_path / "nodes.csv")))
    with opened(named) as page:
        box = page.locator("#field").bounding_box()
        page.hover("#field", position={"x": box["width"] / 2, "y": 0.8 * box["height"]})
        assert hostile in page.inner_text("#details")
        assert page.inner_text("#packet-losses").count(hostile) == 2
        assert page.evaluate("window.hacked") is None
    with opened(reserve) as page:
        assert hostile in page.inner_text("#summary")
        assert page.get_by_alt_text(hostile).count() == 1


def test_the_report_goes_in_the_runs_folder_by_default(cli, star, tmp_path):
    folder = shutil.copytree(star.folder, tmp_path / "run")
    for _ in range(2):
        assert cli("report", folder).stdout.strip() == str(folder / "report.html")
    assert (
        (folder / "report.html").read_text(encoding="utf-8").lstrip().startswith("<!doctype html>")
    )
