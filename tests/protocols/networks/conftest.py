import pytest

from motefield import Beacons, Csma, Link, LinkTable, Periodic, Points, Scenario


@pytest.fixture
def network(run):
    """Runs nodes joined by {(a, b): delivery}, or by (there, back). Node 0 is the sink."""

    def network(links, router, *, sources=None, sinks=(0,), roles=None, seed=1, **scenario):
        table = []
        for (a, b), delivery in links.items():
            there, back = delivery if isinstance(delivery, tuple) else (delivery, delivery)
            table += [Link(a, b, -70, there)] * bool(there) + [Link(b, a, -70, back)] * bool(back)
        count = max(max(pair) for pair in links) + 1
        sources = set(range(count)) - set(sinks) if sources is None else sources
        roles = dict.fromkeys(sources, "source") | dict.fromkeys(sinks, "sink") | (roles or {})
        stack = [Csma(), Beacons(), router, *scenario.pop("extra", ())]
        talker = [*stack, scenario.pop("traffic", Periodic(0.2))]
        built = Scenario(
            field=Points([(node, 0) for node in range(count)], roles=roles),
            channel=LinkTable(table),
            stack=dict.fromkeys(("sink", "sensor", "coordinator"), stack)
            | {"source": talker, "sensing": talker},
            **{"duration_s": 300} | scenario,
        )
        return run(built, seed=seed)

    return network
