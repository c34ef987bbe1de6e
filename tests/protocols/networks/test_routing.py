import itertools
import random

import networkx as nx
import polars as pl
import pytest

from motefield import (
    Admission,
    Beacons,
    Burst,
    Consensus,
    Dijkstra,
    Forwarder,
    Hops,
    InputError,
    Jam,
    Kill,
    Periodic,
    Reason,
    Recurrent,
)

every_router = pytest.mark.parametrize("router", [Recurrent, Dijkstra, Consensus, Hops])


def chain(nodes):
    return dict.fromkeys(itertools.pairwise(range(nodes)), 1.0)


def parents(run):
    return dict(run.nodes.select("id", "parent").drop_nulls().rows())


def lost(run, before_s):
    """The packets made before a time that were not delivered."""
    made = run.events("generated").filter(pl.col("t_us") < before_s * 1e6)
    assert len(made)
    return made.join(run.events("delivered"), on="packet", how="anti")


def reasons(run):
    return set(run.events("dropped")["reason"])


@every_router
def test_a_chain_delivers_from_the_first_second_in_as_many_hops_as_it_has(network, router):
    run = network(chain(13), router())
    assert lost(run, 299).is_empty()
    assert run.events("delivered").filter(pl.col("hops") != pl.col("peer")).is_empty()


@pytest.mark.parametrize(
    ("router", "parent"), [(Recurrent, 1), (Dijkstra, 1), (Consensus, 1), (Hops, 0)]
)
def test_etx_takes_two_good_hops_where_hop_count_takes_one_poor(network, router, parent):
    class Told(router):
        """With exact links, so that this tests the choice and not the estimator."""

        def install(self):
            self.node.need(Beacons).on_change(self.correct)
            super().install()

        def correct(self, neighbour):
            neighbour.etx = 3.5 if self.node.id + neighbour.id == 2 else 1.0

    assert parents(network(chain(3) | {(0, 2): 1.0}, Told())) == {1: 0, 2: parent}


@pytest.mark.parametrize("router", [Recurrent, Dijkstra, Consensus])
def test_routes_cost_nearly_the_least_that_the_true_links_allow(network, router):
    draw = random.Random(5)
    graph = nx.connected_watts_strogatz_graph(30, 6, 0.2, seed=5)
    links = {pair: draw.choice([1.0, 1.0, 0.8, 0.55]) for pair in graph.edges}
    nx.set_edge_attributes(graph, {pair: 1 / p**2 for pair, p in links.items()}, "weight")
    tree = parents(network(links, router(), duration_s=1500, traffic=Periodic(0.05)))

    def cost(node):
        return graph[node][tree[node]]["weight"] + cost(tree[node]) if node else 0

    least = nx.single_source_dijkstra_path_length(graph, 0)
    assert sum(map(cost, graph)) < 1.15 * sum(least.values())


def test_the_head_solves_the_reported_links_and_its_answers_come_back(network):
    run = network(chain(6), Recurrent())
    solved = run.events("solved")
    assert set(solved["node"]) == {0}
    assert solved["graph_nodes"][-1] == 6
    routes = run.events("route").unique("node", keep="last").filter(pl.col("node") > 0)
    assert set(routes["reason"]) == {"assigned"}
    assert all(node <= cost < 1.5 * node for node, cost in routes.select("node", "cost").rows())


@every_router
def test_a_link_that_works_one_way_is_given_up(network, router):
    run = network(chain(4) | {(0, 3): (1.0, 0)}, router())
    assert parents(run) == {1: 0, 2: 1, 3: 2}
    assert lost(run, 299).is_empty()


@every_router
def test_a_dead_relay_is_passed_by_the_long_way_round(network, router):
    ring = chain(9) | {(8, 0): 1.0}
    run = network(ring, router(), sources=[2], parts=[Kill([1], at_s=100)])
    assert parents(run) == {node: (node + 1) % 9 for node in range(2, 9)}
    assert lost(run, 299).is_empty()
    assert run.events("delivered")["hops"][-1] == 7


@every_router
def test_behind_a_dead_relay_packets_get_a_named_drop_and_routes_drain_away(network, router):
    links = chain(5) | {(2, 4): 1.0}
    run = network(links, router(patience_s=30), sources=[3, 4], parts=[Kill([1], at_s=100)])
    assert reasons(run) == {"no_route"}
    assert parents(run) == {}
    assert not run.events("hop").select("packet", "node").is_duplicated().any()
    assert run.events("route")["hops"].max() <= 4


@every_router
@pytest.mark.parametrize("victim", [0, 1, 3])
def test_a_restarted_node_rejoins_and_makes_no_false_duplicates(network, router, victim):
    run = network(chain(4), router(), parts=[Kill([victim], at_s=100, restart_after_s=20)])
    assert lost(run, 299).is_empty()
    assert run.events("filtered").is_empty()


@every_router
def test_packets_wait_out_a_jam(network, router):
    run = network(chain(4), router(), parts=[Jam(1, 0, 0.5, from_s=100, until_s=160)])
    assert lost(run, 299).is_empty()
    assert run.events("link_lost").height


def test_lost_acks_make_copies_but_the_application_gets_each_packet_once(network):
    got = []

    class Counting(Hops):
        def deliver(self, packet):
            got.append(packet.id)
            super().deliver(packet)

    run = network({(0, 1): (0.3, 1.0), (1, 2): 1.0}, Counting(), duration_s=600)
    assert run.events("filtered").height > 10
    assert len(got) == len(set(got)) == run.summary["packets_delivered"]
    assert lost(run, 500).is_empty()


def test_each_packet_goes_to_the_nearest_sink(network):
    run = network(chain(6), Recurrent(), sinks=(0, 5), warmup_s=60)
    late = run.events("delivered").filter(pl.col("born_us") > 60e6)
    assert set(late.select("peer", "node").rows()) == {(1, 0), (2, 0), (3, 5), (4, 5)}


def test_a_leaf_never_forwards(network):
    run = network(chain(3), Recurrent(patience_s=30), roles={1: "sensing"})
    assert set(run.events("delivered")["peer"]) == {1}
    assert set(run.events("dropped")["peer"]) == {2}


def test_the_hop_limit_and_the_queue_have_their_own_reasons(network):
    run = network(chain(5), Hops(hop_limit=3))
    assert set(run.events("dropped").select("peer", "reason").rows()) == {(4, "hop_limit")}
    run = network(chain(2), Hops(queue_packets=4), traffic=Burst(1, packets=10))
    assert reasons(run) == {"queue_full"}


def test_the_largest_packet_crosses_many_hops_and_a_larger_one_is_refused(network):
    assert lost(network(chain(12), Hops(), traffic=Periodic(0.05, 106)), 299).is_empty()
    with pytest.raises(InputError, match="at most 106"):
        network(chain(2), Hops(), traffic=Periodic(1, 107))


def test_a_users_router_that_would_loop_is_stopped_by_the_trail(network):
    class Clockwise(Forwarder):
        def next_hops(self):
            onward = self.beacons.table.get(self.node.id % 3 + 1)
            return [onward] if onward else []

    run = network(chain(4) | {(1, 3): 1.0}, Clockwise())
    assert reasons(run) == {"dead_end"}
    assert run.events("hop")["hops"].max() == 2


@pytest.mark.parametrize("coordinator", [1, 3])
def test_the_coordinator_admits_nodes_and_solves_wherever_it_is(network, coordinator):
    run = network(chain(6), Recurrent(), roles={coordinator: "coordinator"}, extra=[Admission()])
    admitted = run.events("admitted")
    assert set(admitted["node"]) == set(run.events("solved")["node"]) == {coordinator}
    assert set(admitted["peer"]) == {1, 2, 3, 4, 5} - {coordinator}
    first_data = run.events("sent").filter(purpose="data").unique("node", keep="first")
    both = admitted.join(first_data, left_on="peer", right_on="node")
    assert (both["t_us"] < both["t_us_right"]).all()
    assert lost(run, 299).is_empty()


def test_without_a_coordinator_nobody_gets_in(network):
    dead = [Kill([1], at_s=0)]
    links = {(0, 1): 1.0, (0, 2): 1.0}
    run = network(links, Hops(), roles={1: "coordinator"}, extra=[Admission()], parts=dead)
    assert run.summary["packets_generated"] > run.summary["packets_delivered"] == 0


class ChangesItsReason(Forwarder):
    def justify(self, parent):
        return None, Reason("late" if self.node.now > 100 else "early", "For this test.")


def test_a_new_reason_for_the_same_hop_is_traced(run):
    done = run("collection", nodes=2, side_m=10, duration_s=200, router=ChangesItsReason())
    routes = done.events("route").filter(node=0).drop_nulls("peer")
    assert routes["reason"].to_list() == ["early", "late"]
    assert routes["t_us"][1] < 121e6  # with the next packet
