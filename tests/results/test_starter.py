import json

from tests.conftest import ROOT


def test_what_new_writes_runs_and_passes_its_test(cli, python):
    assert cli("new", "my work").returncode == 0
    tested = python("-m", "pytest", "-q", "my work")
    assert "1 passed" in tested.stdout, tested.stdout
    ran = python("my work/scenario.py", "--set", "duration_s=120", "--json")
    assert json.loads(ran.stdout)["nodes_with_parent"] == 59
    rules = ("--config", ROOT / "pyproject.toml", "--no-cache", "my work")
    assert python("-m", "ruff", "check", "--ignore", "I001", *rules).returncode == 0
    assert python("-m", "ruff", "format", "--check", *rules).returncode == 0


def test_its_router_works_in_a_bundled_scenario(cli):
    cli("new", ".")
    settings = ("router=protocol.py:Gradient", "nodes=30", "side_m=80", "duration_s=200")
    ran = cli("run", "collection", *(f"--set={setting}" for setting in settings), "--json")
    assert json.loads(ran.stdout)["delivery_ratio"] > 0.9


def test_new_replaces_nothing(cli, tmp_path):
    (tmp_path / "scenario.py").write_text("mine")
    for target in ".", "scenario.py":
        assert cli("new", target).returncode == 2
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("scenario.py", "mine")
    ]
