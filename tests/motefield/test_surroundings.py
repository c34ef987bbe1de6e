"""Absurd values, full disks, no compiler, and other people's tools."""

import shutil
import subprocess
import sys

import pytest

import motefield
from motefield.files import latex


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("localization", {"moving_share": 1, "speed_m_s": 1e-300}),
        ("localization", {"moving_share": 1, "side_m": 1e-6}),
        ("localization", {"blocked_loss_db": 1e300}),
        ("localization", {"range_noise_m": 1e30}),
        ("factory", {"moving_share": 1, "side_m": 1e-6}),
        ("wildlife", {"altitude_m": 1e300}),
        ("patrol", {"contact_m": 1e300}),
    ],
)
def test_an_absurd_value_is_refused_by_name(run, scenario, settings):
    with pytest.raises(motefield.InputError, match=list(settings)[-1]):
        run(scenario, **settings)


def test_it_runs_without_the_compiler_and_gives_the_same_answer(python, run):
    settings = {"nodes": 8, "anchors": 5, "side_m": 900, "cells": 2, "duration_s": 900}
    code = f"""if True:
        import motefield
        summary = motefield.run("wildlife", {settings}, sensing_m=500, figure=False).summary
        print(summary["localized_share"], summary["events_collected"])"""
    slow = python("-W", "error", "-c", code, NUMBA_DISABLE_JIT="1")
    fast = run("wildlife", **settings, sensing_m=500).summary
    assert (slow.stderr, slow.stdout) == ("", f"1.0 {fast['events_collected']}\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
@pytest.mark.parametrize("limit_bytes", [50_000, 500])
def test_a_limit_on_file_size_gets_one_line(python, run, limit_bytes):
    run("star", duration_s=1)  # so that no kernel remains to be cached
    code = f"""if True:
        import resource, sys, motefield
        resource.setrlimit(resource.RLIMIT_FSIZE, ({limit_bytes}, {limit_bytes}))
        sys.argv[1:] = ["run", "star"]
        motefield.main()"""
    ended = python("-B", "-c", code)
    assert ended.returncode == 1
    assert ended.stderr == "Error: the results cannot be written: File too large.\n"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_any_label_compiles_under_pdflatex(tmp_path):
    labels = [
        "σ = 2 µs",
        "ε±Δ≤Ω",
        "Bölöni Čech łódź ą ð",
        "中文 🙂 \x07",
        r"[a] \x $_^~%",
        "ﬁ ½ e\u0301",
    ]
    table = latex.tabular(labels[0], labels, [list(map(latex.escaped, labels))])
    assert table.isascii() and r"$\sigma$ = 2 $\mu$s" in table
    page = rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "t.tex").write_text(page)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stdout
