import json

import polars as pl
import pytest

import motefield
from motefield import Csma, InputError, Mac, Run, Timeline, choose, settings
from tests.rigs import rig

STAR = ("run", "star", "--set", "duration_s=2")

SCRIPT = '''"""A user's own."""
from motefield import *

class Faulty(Protocol):
    def run(self):
        yield self.node.wait(1.5)
        print("chatter")
        self.node.id / (self.node.id - self.broken)

def scenario(broken: int = 9, note: str | None = "hello"):
    """Args:
        broken: The node that fails.
    """
    faulty = Faulty()
    faulty.broken = broken
    return Scenario(field=Uniform(3), channel=LogDistance(50), stack=[faulty], duration_s=2)

if __name__ == "__main__":
    main(scenario)
'''


def test_run_writes_the_folder_that_show_and_trace_read(cli, tmp_path):
    ran = cli(*STAR, "--json")
    (folder,) = (tmp_path / "runs").iterdir()
    summary = json.loads(ran.stdout)
    assert summary == json.loads((folder / "summary.json").read_text())
    assert summary == json.loads(cli("show", folder, "--json").stdout)
    assert (folder / "overview.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "nodes.csv").read_text().startswith("id,x,y,anchor,x_est,y_est")
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["format"], manifest["complete"], manifest["seed"]) == (2, True, 1)
    assert manifest["parameters"]["senders"] == 10
    events = cli("trace", folder, "--kind", "delivered", "--format", "jsonl").stdout.splitlines()
    assert len(events) == summary["packets_delivered"] > 0


def test_list_shows_defaults_and_meanings(cli):
    assert "broadcast" in cli("list").stdout
    (line,) = (line for line in cli("list", "star").stdout.splitlines() if line[:6] == "hidden")
    assert line.split()[1:4] == ["False", "Odd", "and"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["stra"], "Did you mean 'star'"),
        (["missing.py"], "missing.py: no such file"),
        (["star", "--set", "sendres=3"], "Did you mean 'senders'"),
        (["star", "--set", "senders=-3"], "senders='-3'"),
        (["star", "--set", "senders=2.5"], "senders='2.5'"),
        (["star", "--set", "rate_hz=nan"], "rate_hz='nan'"),
        (["star", "--set", "duration_s=1e30"], "duration_s="),
        (["star", "--set", "warmup_s=100"], "warmup_s=100"),
        (["star", "--set", "senders"], "NAME=VALUE"),
        (["star", "--set", "senders=2", "--set", "senders=3"], "twice"),
        (["star", "--set", "payload_bytes=500"], "500 bytes"),
        (["star", "--seed", "-1"], "seed=-1"),
        (["broadcast", "--set", "nodes=10000000"], "nodes="),
    ],
)
@pytest.mark.parametrize("out", [[], ["--out", "a/b"]])
def test_bad_input_gets_one_message_and_leaves_nothing(cli, tmp_path, arguments, words, out):
    ended = cli("run", *arguments, *out)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert words in ended.stderr
    assert len(ended.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_users_error_shows_their_line_the_node_and_the_time(cli, tmp_path):
    (tmp_path / "mine.py").write_text(SCRIPT)
    ended = cli("run", "mine.py", "--set", "broken=2", "--out", "failed")
    assert ended.returncode == 1
    assert 'mine.py", line 8' in ended.stderr
    assert "node 2 at 1.500000 s: ZeroDivisionError" in ended.stderr
    assert "simpy" not in ended.stderr
    with pytest.raises(InputError, match="incomplete"):
        Run(tmp_path / "failed")
    assert len(Run(tmp_path / "failed", partial=True).events("placed")) == 3


def test_a_script_runs_by_itself_even_as_sim_py(python, tmp_path):
    (tmp_path / "sim.py").write_text(SCRIPT)
    (tmp_path / "protocols.py").write_text("raise SystemExit('shadowed')")
    ended = python("sim.py", "--json", "--set", "note=none", "--out", "own")
    assert json.loads(ended.stdout)["nodes"] == 3
    assert Run(tmp_path / "own").manifest["parameters"] == {"broken": 9, "note": None}


def test_the_trace_level_changes_no_result(run):
    packets, frames = (run("star", duration_s=30, trace=level) for level in ("packets", "frames"))
    assert packets.summary == frames.summary
    assert packets.events("heard").is_empty()
    heard = frames.events("heard")
    assert heard["reason"].null_count() == frames.summary["frames_received"]
    assert frames.events()["t_us"].is_sorted()


def test_seeds_differ(run):
    digests = {run("star", duration_s=1, seed=seed).summary["trace_digest"] for seed in (1, 2, 1)}
    assert len(digests) == 2


def test_own_metrics_join_the_summary_and_the_timelines(run):
    def mine(finished):
        return {
            "twice": 2 * finished.summary["nodes"],
            "odd": float("nan"),
            "up": Timeline([0], [4]),
        }

    finished = run(rig([], {}, nodes=3, metrics=[mine]))
    assert (finished.summary["twice"], finished.summary["odd"]) == (6, None)
    assert finished.timeline("up").equals(pl.DataFrame({"t_s": [0.0], "value": [4.0]}))
    with pytest.raises(InputError, match="exists already"):
        run(rig([], {}, nodes=3, metrics=[lambda _: {"nodes": 1}]))


def test_choose_passes_settings_to_classes_that_name_them():
    @settings
    class Mine(Mac):
        retries: int = 0

    assert choose("mac", Mine, {}, Mac, retries=5, other=1).retries == 5
    assert choose("mac", "csma", {"csma": Csma}, Mac, retries=6).retries == 6
    with pytest.raises(InputError, match="must be a Mac"):
        choose("mac", motefield.Protocol, {}, Mac)


def test_building_blocks_name_a_bad_setting():
    with pytest.raises(InputError, match="Uniform: nodes=-1"):
        motefield.Uniform(-1)
    with pytest.raises(InputError, match="anchors=5 is more than nodes=3"):
        motefield.Uniform(3, anchors=5)


def test_a_script_gets_the_present_modules_of_its_own_folder(run, tmp_path):
    def nodes(folder, count=None):
        (tmp_path / folder).mkdir(exist_ok=True)
        script = SCRIPT.replace("Uniform(3)", "Uniform(NODES)") + "from its_size import NODES\n"
        (tmp_path / folder / "study.py").write_text(script)
        if count:
            (tmp_path / folder / "its_size.py").write_text(f"NODES = {count}")
        return run(tmp_path / folder / "study.py").summary["nodes"]

    assert [nodes("a", 2), nodes("b", 4), nodes("a"), nodes("a", 5)] == [2, 4, 2, 5]


def test_output_survives_an_encoding_without_greek(python):
    ended = python("-m", "motefield", "list", "broadcast", PYTHONIOENCODING="ascii")
    assert ended.returncode == 0
    assert "shadowing_db" in ended.stdout
