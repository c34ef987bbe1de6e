import json
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import motefield as mf
from motefield.results.metrics.localization import SPHERE_95
from sim.radio.irregular import Irregular
from sim.radio.two_slope import TwoSlope
from tests.rigs import mesh, rig


class Guess(mf.Localizer):
    def __init__(self, z, sigma_m):
        self.z, self.sigma_m = z, sigma_m

    def setup(self):
        self.node.is_anchor or self.believe(mf.Estimate(1, 2, self.sigma_m, self.z))


def tower(z, sigma_m=None, heights=(10, 20, 27), anchors=(0, 1), **scenario):
    """The last node guesses 5 m off in the plan."""
    field = mf.Points([(4, 6, height) for height in heights], anchors)
    world = {"field": field, "channel": mf.LogDistance(40), "radio": mf.CC2420} | scenario
    return rig([], {}, nodes=3, more=[Guess(z, sigma_m)], **world)


@pytest.mark.parametrize(("z", "error_m"), [(27, 5), (39, 13), (None, 13)])
def test_every_figure_counts_the_height(run, z, error_m):
    done = run(tower(z))
    assert done.nodes.columns[-2:] == ["energy_j", "z_est"]
    for nodes in done.nodes, done.nodes_at(0.5):
        assert nodes["z_est", "error_m"].row(2) == (z, error_m)
    for name in "mean", "median", "rms", "max":
        assert done.summary[f"localization_error_{name}_m"] == error_m
    for name in "localization_error_m", "localization_rms_m":
        assert done.timeline(name)["value"][-1] == error_m
    assert done.summary["localization_error_over_range"] == pytest.approx(error_m / 40)
    told = mf.explain(done, node=2)
    assert f"{error_m}.0 m from the true (4.0, 6.0, 27.0)" in told and f"{error_m}.0 m off" in told
    assert ("at z = 15.0 m" in told) == (z is None)


def test_without_anchors_a_missing_height_is_the_fields_mean(run):
    assert run(tower(None, anchors=())).nodes["error_m"][2] == pytest.approx(math.hypot(5, 27 - 19))


def test_a_flat_field_at_any_height_is_scored_in_its_plane(run):
    done = run(tower(None, heights=[1800.1] * 3))
    assert done.nodes["z_est", "error_m"].row(2) == (1800.1, 5)
    assert "from the true (4.0, 6.0)." in mf.explain(done, node=2)


@pytest.mark.parametrize(("heights", "said"), [((1, 1, 1), False), ((1, 1, 2), True)])
def test_a_thick_fields_map_says_that_it_is_a_plan(run, heights, said):
    figure = run(tower(None, heights=heights)).figure("positions")
    assert ("plan view" in figure.axes[0].get_xlabel()) == said


class Honest(mf.Localizer):
    """Stands at x = y = 0 and z = its number, and errs by 1 m on each axis that it must find."""

    def setup(self):
        x, y, z = (self.random.gauss(0, 1) for _ in range(3))
        if self.node.altitude_m is None:
            self.believe(mf.Estimate(x, y, math.sqrt(3), self.node.id + z))
        else:
            self.believe(mf.Estimate(x, y, math.sqrt(2)))


@pytest.mark.parametrize("altimeter", [False, True])
def test_an_honest_sigma_covers_95_percent(run, altimeter):
    field, own = mf.Points([(0, 0, z) for z in range(4000)]), mf.Hardware(altimeter=altimeter)
    done = run(rig([], {}, nodes=1, field=field, more=[Honest()], hardware=own))
    assert done.summary["localization_coverage"] == pytest.approx(0.95, abs=0.01)
    assert stats.maxwell.cdf(SPHERE_95 * math.sqrt(3)) == pytest.approx(0.95)


@mf.frozen
class Disc(mf.Channel):
    def loss_db(self, distance_m, radio):
        return np.where(distance_m < 33, 70.0, np.inf)


@pytest.mark.parametrize(
    ("channel", "power_dbm", "range_m"),
    [
        (mf.LogDistance(40, rated_for=mf.CC2420), -15, 40 / 10**0.5),
        (mf.LogDistance(exponent=2, reference_loss_db=-mf.CC2420.edge_dbm - 40), 0, 100),
        (Irregular(70, shadowing_db=4), 0, 70),
        (TwoSlope(40, 4, rated_for=mf.CC2420), -20 - 40 * math.log10(2), 2),
        (Disc(), 0, 33),
        (mf.LogDistance(reference_loss_db=200), 0, None),
        (mf.LinkTable(mesh(3)), 0, None),
    ],
)
def test_the_range_is_that_of_the_radio_in_use(run, channel, power_dbm, range_m):
    done = run(tower(27, channel=channel, radio=replace(mf.CC2420, power_dbm=power_dbm)))
    found = mf.Run(done.folder).summary["localization_error_over_range"]
    assert found == done.summary["localization_error_over_range"]
    assert found == (range_m and pytest.approx(5 / range_m))


def test_a_run_of_format_1_is_still_scored_in_the_plan(run):
    file = run(tower(None)).folder / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 1}))
    assert mf.Run(file.parent).nodes_at(1)["error_m"][2] == 5
