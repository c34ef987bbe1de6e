import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import motefield as mf
from scenarios import factory, localization, wildlife
from sim.streams import Streams
from tests.rigs import rig

KNOWS = mf.Kind("knows", "What a node knows.", x=float, y=float, z=float, sigma_m=float, flat=bool)


class Teller(mf.Localizer):
    def setup(self):
        x, y = self.node.gps or (None, None)
        own = self.estimate
        assert own is None or (own.x, own.y, own.z) == (x, y, self.node.altitude_m)
        known = {"z": self.node.altitude_m, "sigma_m": own and own.sigma_m}
        self.node.record(KNOWS, x=x, y=y, flat=self.node.network.flat, **known)


def told(run, field, seed=1, **scenario):
    done = run(rig([], {}, nodes=1, field=field, more=[Teller()], **scenario), seed=seed)
    return done.events("knows").sort("node", "t_us"), done.placed


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        (localization, {}),
        (localization, {"shape": "c"}),
        (factory, {}),
        (factory, {"layout": "grid"}),
    ],
)
def test_a_thick_field_is_the_flat_one_with_even_heights(scenario, settings):
    flat, thick = (
        scenario.scenario(height_m=height_m, **settings).field.place(Streams(1))
        for height_m in (0, 60)
    )
    assert flat.flat and not thick.flat and not flat.points[:, 2].any()
    assert (flat.points[:, :2] == thick.points[:, :2]).all() and flat.roles == thick.roles
    assert stats.kstest(thick.points[:, 2], stats.uniform(0, 60).cdf).pvalue > 0.01


def test_in_a_flat_field_every_node_knows_the_height(run):
    field = mf.Points([(0, 0, 7), (5, 0, 7)], anchors=[0])
    knows, _ = told(run, field, hardware=mf.Hardware(gps_error_m=3))
    assert knows["z", "flat", "sigma_m"].rows() == [(7, True, 3), (7, True, None)]


def test_in_a_thick_field_a_height_takes_gps_or_an_altimeter(run):
    field = mf.Points([(n, 0, n) for n in range(4)], [1, 2], dict.fromkeys([2, 3], "high"))
    knows, _ = told(run, field, hardware={"high": mf.Hardware(altimeter=True, gps_error_m=3)})
    assert knows["z", "sigma_m"].rows() == [(None, None), (1, 0), (2, 3), (3, None)]
    assert not knows["flat"].any()


def test_fixes_err_as_the_data_sheet_says(run):
    field = mf.Uniform(1500, 1500, height_m=50)
    knows, placed = told(run, field, hardware=mf.Hardware(gps_error_m=4))
    errors_m = knows["x", "y", "z"].to_numpy() - placed["x", "y", "z"].to_numpy()
    assert np.cov(errors_m.T) == pytest.approx(8 * np.eye(3), abs=0.8)
    assert errors_m.mean(axis=0) == pytest.approx(0, abs=0.25)
    assert knows["sigma_m"].to_numpy() == pytest.approx(math.sqrt(24))


def test_a_fix_outlasts_a_restart_and_follows_the_seed(run):
    world = {"hardware": mf.Hardware(gps_error_m=4), "parts": [mf.Kill([0], 0.2, 0.2)]}
    field = mf.Points([(0, 0, 0), (5, 0, 1)], anchors=[0])
    first, again, other = (
        told(run, field, seed, **world)[0].filter(node=0)["x", "y", "z"].rows()
        for seed in (1, 1, 2)
    )
    assert first == again == [first[0]] * 2
    assert other[0] != first[0]


@pytest.mark.parametrize(("heights", "flat"), [((1800, 1800), True), ((1810, 1950), False)])
def test_uavs_fly_above_the_highest_node_and_have_exact_fixes(run, heights, flat):
    field = mf.Points([(0, 0, heights[0]), (90, 0, heights[1])])
    guests = [mf.Uav([Teller()], (10, 5), altitude_m=30), mf.Base([Teller()], (10, 5))]
    air = {"channel": mf.LogDistance(40), "hardware": mf.Hardware(gps_error_m=9)}
    done = run(rig([], {}, nodes=2, field=field, uavs=guests, **air))
    assert done.events("knows").sort("node")["x", "y", "z", "sigma_m", "flat"].rows() == [
        (10, 5, heights[1] + 30, 0, flat),
        (10, 5, heights[0], 0, flat),
    ]
    assert done.world["uavs"][0]["altitude_m"] == heights[1] + 30 - heights[0]


def test_sensing_goes_by_the_plan(run):
    small = {"nodes": 12, "anchors": 12, "side_m": 900, "cells": 2, "duration_s": 4000}
    flat, thick = (
        run(replace(wildlife.scenario(**small, height_m=height_m), stack=[], uavs=[]))
        for height_m in (0, 300)
    )
    assert len(flat.events("sensed")) and flat.events("sensed").equals(thick.events("sensed"))


class Believer(mf.Localizer):
    def __init__(self, z):
        self.z = z

    def setup(self):
        self.believe(mf.Estimate(1, 2, z=self.z))


@pytest.mark.parametrize(
    ("heights", "z", "recorded"), [((4, 4), None, 4), ((4, 5), None, None), ((4, 5), 0, 0)]
)
def test_a_belief_without_a_height_gets_only_one_that_the_node_knows(run, heights, z, recorded):
    field = mf.Points([(0, 0, height) for height in heights])
    done = run(rig([], {}, nodes=2, field=field, more=[Believer(z)]))
    assert done.events("estimate")["z"].to_list() == [recorded] * 2


def test_a_height_that_is_no_number_stops_the_run(run):
    with pytest.raises(mf.ProtocolError, match="z=nan"):
        run(rig([], {}, nodes=1, more=[Believer(math.nan)]))
