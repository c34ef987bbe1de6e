import pytest

import motefield as mf

SMALL = {"nodes": 20, "anchors": 6, "side_m": 60}
SHOWN = {
    "localization": (
        SMALL,
        "localized_share localization_error_mean_m localization_error_over_range "
        "localization_energy_j",
    ),
    "star": ({"duration_s": 1}, "delivery_ratio data_yield delay_mean_s"),
    "lifetime": (
        SMALL | {"battery_j": 4},
        "localized_share localization_error_mean_m localization_error_over_range "
        "delivery_ratio data_yield delay_mean_s "
        "first_death_s half_dead_s",
    ),
    "patrol": ({"duration_s": 3000}, "voi_share collected_share event_delay_mean_s"),
}


@pytest.mark.parametrize("scenario", SHOWN)
def test_a_sweep_prints_what_suits_its_scenario(cli, scenario):
    settings, keys = SHOWN[scenario]
    mf.sweep(scenario, settings, seeds=1, out="s", jobs=1, figures=False)
    assert cli("show", "s").stdout.splitlines()[0].split() == ["runs", *keys.split()]


def test_the_yield_stands_beside_the_delivery_ratio_everywhere(cli, run, tmp_path):
    settings = {"nodes": 10, "side_m": 40, "duration_s": 200}
    done = run("collection", **settings, battery_j=3)
    study = mf.sweep("collection", settings, vary={"battery_j": [3, 30]}, seeds=1, out="s", jobs=1)
    keys = list(done.summary)
    assert keys[keys.index("delivery_ratio") + 1] == "data_yield"
    assert "Data yield" in mf.report(done).read_text(encoding="utf-8")
    assert "Yield" in [line.get_label() for line in done.figure("delivery").axes[1].lines]
    assert "data_yield" in cli("compare", "s", "--out", "c").stdout
    for key in "delivery_ratio", "delay_mean_s":
        figure = mf.plot(study, x="battery_j", y=key, out=tmp_path / "p.pdf")
        assert figure.axes[-1].get_ylabel() == "Data yield"
        assert "Data yield" in (tmp_path / "p.tex").read_text()


def test_compare_counts_every_run_of_seeds_that_overlap_in_part(tmp_path):
    sweeps = [
        mf.sweep(
            "star",
            duration_s=1,
            rate_hz=rate_hz,
            seeds=seeds,
            out=tmp_path / str(rate_hz),
            jobs=1,
            figures=False,
        )
        for rate_hz, seeds in ((3, range(1, 11)), (6, range(9, 19)))
    ]
    found = mf.compare(*sweeps)
    first, second = found.means.filter(key="packets_generated")["mean"]
    [row] = found.differences.filter(key="packets_generated").to_dicts()
    assert (row["difference"], row["n"], row["paired"]) == (
        pytest.approx(second - first),
        10,
        False,
    )
    assert row["low"] > 0
