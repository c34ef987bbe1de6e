import polars as pl
import pytest

from motefield import CC2420, SUB_GHZ, Csma, Direct, Kill, Link, Lpl, Router
from tests.rigs import NOTED, Note, got, mesh, noted, rig

both_macs = pytest.mark.parametrize("mac", [Csma(), Lpl()], ids=["csma", "lpl"])


def packets(count):
    def action(node):
        for _ in range(count):
            node.need(Router).send(node.packets.generate(20))

    return action


@both_macs
@pytest.mark.parametrize("radio", [CC2420, SUB_GHZ], ids=["2.4", "sub"])
def test_a_clean_link_needs_one_attempt(run, mac, radio):
    def chat(node):
        for number in range(20):
            outcome = yield node.exchange(Note(number), 1)
            node.record(NOTED, amount=0 if outcome.failure else outcome.attempts)
            yield node.wait(0.3 * (number % 2))

    finished = run(rig(mesh(2), {0: chat}, mac=mac, radio=radio, duration_s=20))
    assert noted(finished) == [1] * 20
    assert got(finished)["number"].to_list() == list(range(20))


@both_macs
def test_queued_broadcasts_leave_one_after_another(run, mac):
    actions = {0: lambda node: [node.send(Note(number)) for number in range(3)]}
    finished = run(rig(mesh(6), actions, mac=mac))
    sent = finished.events("sent")
    assert ((sent["t_us"] - sent["airtime_us"])[1:] > sent["t_us"][:-1]).all()
    assert got(finished)["number"].to_list() == [0] * 5 + [1] * 5 + [2] * 5


@both_macs
def test_a_silent_destination_is_a_named_drop_and_the_queue_moves_on(run, mac):
    def two(node):
        packets(1)(node)
        node.send(Note(7), 2)

    links = [Link(1, 2, -70), Link(2, 1, -70)]
    finished = run(rig(links, {1: two}, mac=mac, more=[Direct()], duration_s=10))
    assert finished.events("sent").filter(purpose="data")["attempt"].to_list() == [1, 2, 3, 4]
    assert finished.events("dropped")["reason"].to_list() == ["no_ack"]
    assert got(finished)["number"].to_list() == [7]
    assert finished.summary["delay_mean_s"] is None


@both_macs
def test_with_every_ack_lost_a_packet_is_delivered_once_and_never_dropped(run, mac):
    scenario = rig([Link(1, 0, -70)], {1: packets(1)}, mac=mac, more=[Direct()], duration_s=10)
    finished = run(scenario)
    assert len(finished.events("duplicate")) == 3
    assert len(finished.events("delivered")) == 1
    assert finished.events("dropped").is_empty()
    assert finished.summary["delivery_ratio"] == 1


def test_a_lost_ack_makes_a_duplicate_and_no_second_delivery(run):
    links = [Link(1, 0, -70), Link(0, 1, -70, 0.5)]
    finished = run(rig(links, {1: packets(30)}, more=[Direct()]))
    data_frames = len(finished.events("sent").filter(purpose="data"))
    assert len(finished.events("duplicate")) == data_frames - 30 > 0
    assert len(finished.events("hop")) == finished.summary["packets_delivered"] == 30


@pytest.mark.parametrize("to", [-1, 2])
def test_wrapped_sequence_numbers_are_no_duplicates(run, to):
    def wrap(node):
        for number in range(600):
            yield node.exchange(Note(number, 0), 1)
        for _ in range(255):
            yield node.exchange(Note(-1, 0), to)
        yield node.exchange(Note(600, 0), 1)

    finished = run(rig(mesh(3), {0: wrap}, duration_s=10))
    assert got(finished).filter(pl.col("number") >= 0)["number"].to_list() == list(range(601))


@both_macs
def test_a_restart_makes_no_false_duplicate(run, mac):
    actions = {0: lambda node: node.send(Note(), 1)}
    kill = Kill([0], at_s=0.14, restart_after_s=0)
    assert len(got(run(rig(mesh(2), actions, mac=mac, parts=[kill], duration_s=60)))) == 2


def test_full_queues_at_the_end_are_all_accounted_for(run):
    summary = run(rig(mesh(2), {1: packets(50)}, more=[Direct()], duration_s=0.02)).summary
    assert summary["packets_dropped"] == 50 - 32
    assert summary["packets_delivered"] > 0
    assert summary["packets_pending"] == 32 - summary["packets_delivered"] > 0


def test_a_dead_node_drops_what_it_held(run):
    finished = run(rig(mesh(2), {1: packets(10)}, more=[Direct()], parts=[Kill([1], 0.01)]))
    assert set(finished.events("dropped")["reason"]) == {"node_died"}
    assert finished.summary["packets_pending"] == 0


def test_idle_delay_matches_the_closed_form(run):
    summary = run("star", senders=1, rate_hz=0.5, duration_s=6000).summary
    assert summary["delay_mean_s"] == pytest.approx(3.584e-3, rel=0.01)


def test_lpl_learns_the_phase_and_then_sends_short_trains(run):
    actions = {0: lambda node: node.every(1.01, lambda: node.send(Note(), 1))}
    finished = run(rig(mesh(2), actions, mac=Lpl(), duration_s=30))
    first, *later = finished.events("sent").filter(purpose="control")["airtime_us"]
    assert first > 125_000
    assert max(later) < 5000
    assert finished.summary["duty_cycle"] < 0.015


def test_lpl_finds_a_receiver_again_after_its_restart(run):
    actions = {0: lambda node: node.every(10, lambda: node.send(Note(), 1))}
    scenario = rig(mesh(2), actions, mac=Lpl(), parts=[Kill([1], 15, 1)], duration_s=45)
    assert len(got(run(scenario))) == 4
