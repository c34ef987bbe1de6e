"""A frame lets through only what its bytes can hold."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motefield as mf
from sim.messages import MUTABLE_TYPES, sealed
from tests.rigs import NOTED, mesh, noted, rig


@dataclass(frozen=True)
class Hello(mf.Message):
    hops: mf.U8
    x: mf.Coordinate
    cost: mf.Real16
    heard: tuple[tuple[mf.Address, mf.Ratio8], ...] = ()
    is_head: bool = False


def test_the_size_follows_from_the_fields(run):
    hello = Hello(3, 1.0, 2.0, ((7, 0.5), (9, 1.0)))
    assert hello.size_bytes == 1 + 1 + 4 + 2 + (1 + 2 * 3) + 1
    finished = run(rig(mesh(2), {0: lambda node: node.send(hello)}))
    assert finished.events("sent")["bytes"].to_list() == [11 + 16]


def test_a_receiver_gets_rounded_values(run):
    def listen(node):
        node.on(Hello, lambda hello, *_: node.record(NOTED, amount=hello.x))

    actions = {0: lambda node: node.send(Hello(0, 12.34567, 0)), 1: listen}
    assert noted(run(rig(mesh(2), actions))) == [12.35]


@given(st.floats(1e-4, 6e4))
def test_real16_keeps_the_digits_of_a_half_float(value):
    arrived = sealed(Hello(0, 0, value))
    assert arrived.cost == pytest.approx(float(np.float16(value)), rel=2**-10)
    assert float(np.float16(arrived.cost)) == arrived.cost
    assert sealed(arrived) is arrived


def test_a_table_is_rounded_by_column_and_cannot_be_changed():
    @dataclass(frozen=True)
    class Table(mf.Message):
        rows: Annotated[np.ndarray, mf.Rows(mf.Address, mf.Coordinate)]

    own = np.array([[4, 1.234], [5, 6.789]])
    arrived = sealed(Table(own))
    own[:] = 0
    assert arrived.rows.tolist() == [[4, 1.23], [5, 6.79]]
    assert arrived.size_bytes == 2 + 2 * 6
    assert not arrived.rows.flags.writeable


def test_a_number_that_does_not_fit_is_an_error():
    with pytest.raises(ValueError, match="0 to 255"):
        sealed(Hello(256, 0, 0))


@dataclass(frozen=True)
class Declared(mf.Message):
    items: list[int]


@dataclass(frozen=True)
class Stated(mf.Message):
    items: list[int]
    size_bytes = 1


@pytest.mark.parametrize("message", [Declared, Stated])
def test_a_million_items_do_not_fit_a_frame(run, message):
    with pytest.raises((mf.ProtocolError, mf.InputError), match="bytes"):
        run(rig(mesh(2), {0: lambda node: node.send(message([0] * 10**6))}))


def test_a_stated_size_is_believed(run):
    finished = run(rig(mesh(2), {0: lambda node: node.send(Stated([1, 2]))}))
    assert finished.events("sent")["bytes"].to_list() == [12]


@pytest.mark.parametrize("message", [Declared, Stated])
@pytest.mark.parametrize("mac", mf.MACS)
def test_neither_the_sender_nor_a_receiver_can_change_what_another_gets(run, message, mac):
    def talk(node):
        items = [1, 2]
        node.send(message(items))
        items.append(100)

    def meddle(node):
        def hear(got, *_):
            node.record(NOTED, amount=sum(got.items))
            if isinstance(got.items, list):
                got.items.append(1000)

        node.on(message, hear)

    settings = {"start_joined": True} if mac == "tsch" else {}
    scripts = {0: talk, 1: meddle, 2: meddle}
    assert noted(run(rig(mesh(3), scripts, mac=mf.MACS[mac](**settings)))) == [3, 3]


@dataclass
class Route:
    hops: int


@dataclass(frozen=True)
class Nested(mf.Message):
    route: Route | None = None
    packet: mf.Packet | None = None
    inner: mf.Message | None = None


def changeable(node, how):
    return {
        "dataclass": lambda: Nested(route=Route(0)),
        "packet": lambda: Nested(packet=node.packets.generate(10, content=Route(0))),
        "message": lambda: Nested(inner=Nested(route=Route(0))),
    }[how]()


@pytest.mark.parametrize("how", ["dataclass", "packet", "message"])
def test_what_lies_deep_in_a_frozen_message_is_not_shared_either(run, how):
    MUTABLE_TYPES.discard(Nested)

    def meddle(node):
        def hear(got, *_):
            route = got.packet.content if got.packet else (got.inner or got).route
            route.hops += 1
            node.record(NOTED, amount=route.hops)

        node.on(Nested, hear)

    actions = {0: lambda node: node.send(changeable(node, how)), 1: meddle, 2: meddle}
    assert noted(run(rig(mesh(3), actions))) == [1, 1]


def test_a_message_with_no_size_says_how_to_give_one():
    @dataclass(frozen=True)
    class Vague(mf.Message):
        thing: object

    with pytest.raises(TypeError, match="state its size_bytes"):
        sealed(Vague(1))
