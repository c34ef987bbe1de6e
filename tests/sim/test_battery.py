"""A battery's consumers, its solar panel, and the cost of computing."""

import pytest

from motefield import CC2420, Hardware, Lpl
from tests.rigs import NOTED, Note, bare, mesh, noted, rig

YEAR_S = 365.25 * 86_400
LISTEN_W, SLEEP_W = 3 * 18.8e-3, 3 * 0.02e-3


def alone(action, **scenario):
    return rig([], {0: action}, nodes=1, radio=CC2420, **scenario)


def asleep(node):
    node.radio.sleep()


def report_battery(node, at_s):
    node.after(at_s, lambda: node.record(NOTED, amount=node.battery_j))


@pytest.mark.parametrize("solar_w", [0, 1e-4])
def test_energy_by_consumer_sums_to_the_batterys_loss(run, solar_w):
    def work(node):
        node.every(7, lambda: node.compute(2e6, lambda: node.send(Note(), 1 - node.id)))
        report_battery(node, 1000)

    hardware = Hardware(idle_w=2e-5, sensor_w=3e-4, self_discharge_per_year=0.5, solar_w=solar_w)
    summary = (
        finished := run(
            rig(
                mesh(2),
                dict.fromkeys((0, 1), work),
                radio=CC2420,
                mac=Lpl(),
                hardware=hardware,
                battery_j=100,
                duration_s=1000,
            )
        )
    ).summary
    consumers = ("listen", "transmit", "sleep", "processor", "self_discharge")
    spent_j = [summary[f"energy_{consumer}_j"] for consumer in consumers]
    assert min(spent_j) > 0
    assert sum(spent_j) == pytest.approx(summary["energy_j"], rel=1e-12)
    lost_j = summary["energy_j"] - (summary["energy_harvested_j"] or 0)
    assert 200 - sum(noted(finished)) == pytest.approx(lost_j, rel=1e-9)
    busy_s = 142 * 0.5
    each_j = 5.4e-3 * busy_s + 2e-5 * (1000 - busy_s) + 3e-4 * 1000
    assert summary["energy_processor_j"] == pytest.approx(2 * each_j)
    assert summary["energy_self_discharge_j"] == pytest.approx(2 * 50 * 1000 / YEAR_S)


def test_every_consumer_shortens_the_life(run):
    hardware = Hardware(idle_w=1e-5, sensor_w=3e-5, self_discharge_per_year=1)
    finished = run(alone(asleep, hardware=hardware, battery_j=100, duration_s=2e6))
    watts = SLEEP_W + 4e-5 + 100 / YEAR_S
    assert finished.summary["first_death_s"] == pytest.approx(100 / watts, rel=1e-9)


def test_computations_take_their_time_one_after_another(run):
    def think(node):
        node.compute(4e6, lambda: node.record(NOTED, amount=node.now))
        yield node.compute(2e6)
        node.record(NOTED, amount=node.now)

    assert noted(run(alone(think, duration_s=2))) == [1, 1.5]


def test_a_node_can_compute_itself_to_death(run):
    def think(node):
        node.radio.sleep()
        node.compute(4e9, lambda: node.record(NOTED, amount=1))

    finished = run(alone(think, battery_j=1, duration_s=2000))
    assert finished.summary["first_death_s"] == pytest.approx(1 / (5.4e-3 + SLEEP_W), abs=1e-5)
    assert finished.summary["energy_j"] == pytest.approx(1)
    assert not finished.events("noted").height


@pytest.mark.parametrize("sun", ["daily", "steady"])
def test_a_panel_gives_its_mean_power_over_a_day(run, sun):
    hardware = Hardware(solar_w=0.01, sun=sun)
    summary = run(alone(None, hardware=hardware, battery_j=1e4, duration_s=86_400)).summary
    assert summary["energy_harvested_j"] == pytest.approx(864)


def test_a_full_battery_takes_no_more(run):
    hardware = Hardware(solar_w=1, sun="steady")
    finished = run(
        alone(lambda node: report_battery(node, 90), hardware=hardware, battery_j=5, duration_s=100)
    )
    assert noted(finished) == [pytest.approx(5)]
    assert finished.summary["energy_harvested_j"] == pytest.approx(100 * LISTEN_W)


def test_a_node_dies_in_the_night_and_comes_back_with_the_sun(run):
    finished = run(alone(None, hardware=Hardware(solar_w=1), battery_j=500, duration_s=86_400))
    [(died_h, _), (back_h, kind)] = [
        (t_us / 3.6e9, kind)
        for t_us, kind in finished.events("died", "restarted")["t_us", "kind"].rows()
    ]
    assert died_h == pytest.approx(6 + 500 / LISTEN_W / 3600, abs=1e-6)  # the run starts at noon
    assert (back_h, kind) == (18.5, "restarted")


@pytest.mark.parametrize(("power_dbm", "current_ma"), [(0, 17.4), (-10, 11.2), (-25, 8.5)])
def test_the_transmit_current_follows_the_power(run, power_dbm, current_ma):
    def whisper(node):
        node.radio.power_dbm = power_dbm
        bare(0)(node)

    expected_j = 3e-3 * current_ma * 47 * 32e-6
    assert run(alone(whisper)).summary["energy_transmit_j"] == pytest.approx(expected_j)
    lowered = run(alone(bare(0)), **{"radio.power_dbm": power_dbm})
    assert lowered.summary["energy_transmit_j"] == pytest.approx(expected_j)
