"""Small worlds whose every link and action a test states."""

import itertools
from dataclasses import dataclass

from motefield import (
    BROADCAST,
    NS3_RADIO,
    Csma,
    Frame,
    Kind,
    Link,
    LinkTable,
    Message,
    Points,
    Protocol,
    Scenario,
)

GOT = Kind("got", "A note arrived.", peer=int, number=int, rssi_dbm=float)
NOTED = Kind("noted", "Something that a test wants to know.", amount=float)


@dataclass(frozen=True)
class Note(Message):
    number: int = 0
    size_bytes: int = 30


class Script(Protocol):
    """Calls `actions[id](node)`, as a process if it is a generator, and records each Note."""

    def __init__(self, actions):
        self.actions = actions

    def setup(self):
        self.node.on(Note, self.note)

    def note(self, note, sender, rssi_dbm):
        self.node.record(GOT, peer=sender, number=note.number, rssi_dbm=rssi_dbm)

    def run(self):
        action = self.actions.get(self.node.id)
        result = action(self.node) if action else None
        return result if hasattr(result, "send") else None


def got(run):
    return run.events("got")


def noted(run):
    return run.events("noted")["amount"].to_list()


def bare(at_us, to=BROADCAST, size_bytes=41):
    """An action that puts one frame on the air without asking the MAC."""

    def action(node):
        frame = Frame(node.id, to, Note(node.id), size_bytes)
        node.after_us(at_us, lambda: node.radio.transmit(frame))

    return action


def mesh(nodes, rssi_dbm=-70):
    return [Link(a, b, rssi_dbm) for a, b in itertools.permutations(range(nodes), 2)]


def rig(links, actions, *, nodes=None, mac=None, more=(), **scenario):
    nodes = nodes or 1 + max(max(link[:2]) for link in links)
    defaults = {"duration_s": 1, "radio": NS3_RADIO, "channel": LinkTable(links)}
    defaults["field"] = Points([(node, 0) for node in range(nodes)])
    return Scenario(stack=[mac or Csma(), *more, Script(actions)], **defaults | scenario)
