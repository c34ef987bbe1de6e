import pytest

from motefield import CC2420, SUB_GHZ, Kill, Lpl
from tests.rigs import NOTED, Note, bare, got, mesh, noted, rig


def test_ten_seconds_of_listening(run):
    summary = run(rig([], {}, nodes=1, radio=CC2420, duration_s=10)).summary
    assert summary["energy_j"] == pytest.approx(0.564, rel=1e-12)


def test_energy_is_time_in_state_times_current_times_voltage(run):
    def nap(node):
        bare(0)(node)
        yield node.wait(4)
        node.radio.sleep()

    finished = run(rig([], {0: nap}, nodes=1, radio=SUB_GHZ, duration_s=10))
    air_s = (8 + 41) * 8 / 50_000
    expected_j = 3 * (5.4e-3 * (4 - air_s) + 23.5e-3 * air_s + 0.7e-6 * 6)
    assert finished.summary["energy_j"] == pytest.approx(expected_j, rel=1e-9)
    assert finished.summary["duty_cycle"] == pytest.approx(0.4)


@pytest.mark.parametrize("radio", [CC2420, SUB_GHZ])
def test_a_battery_empties_during_a_frame(run, radio):
    def talk(node):
        bare(1_000_000 - node.radio.turnaround_us, to=1)(node)
        node.every(2, lambda: node.send(Note()))

    battery_j = 3e-3 * (radio.listen_ma * 1 + radio.transmit_ma * 0.001)
    finished = run(rig(mesh(2), {0: talk}, radio=radio, battery_j=battery_j, duration_s=10))
    sent = finished.events("sent")
    assert len(sent) == 1
    assert sent["airtime_us"][0] == pytest.approx(1000, abs=1)
    assert got(finished).is_empty()
    assert finished.nodes["died_s"][0] == pytest.approx(1.001, abs=2e-6)
    assert finished.nodes["energy_j"].to_list() == pytest.approx([battery_j] * 2, rel=1e-12)


def test_a_sampling_radio_dies_when_the_closed_form_says(run):
    watts = 3e-3 * (0.004 * 18.8 + 0.996 * 0.02)
    scenario = rig([], {}, nodes=1, radio=CC2420, mac=Lpl(), battery_j=5, duration_s=1e6)
    assert run(scenario).summary["first_death_s"] == pytest.approx(5 / watts, rel=1e-6)


def test_a_node_reads_its_battery_and_spends_nothing_while_dead(run):
    def read(node):
        node.record(NOTED, amount=node.battery_j)

    parts = [Kill([0], at_s=2, restart_after_s=5)]
    finished = run(rig([], {0: read}, nodes=1, battery_j=1, parts=parts, duration_s=10))
    assert noted(finished) == pytest.approx([1, 1 - 2 * 0.0564])
    assert finished.summary["energy_j"] == pytest.approx(5 * 0.0564)
