import numpy as np
from scipy import stats

from sim.kernels import _read, source_stamp
from sim.kernels.draws import normal, uniform, wander


def test_a_change_in_a_callees_file_changes_the_stamp(tmp_path):
    (tmp_path / "sim").mkdir()
    caller, middle, callee = (tmp_path / "sim" / f"{name}.py" for name in "abc")
    caller.write_text("from sim.b import f\n")
    middle.write_text("from sim import (\n    c,\n)\n")
    stamps = set()
    for source in "LIMIT = 1", "LIMIT = 2":
        callee.write_text(source)
        _read.cache_clear()
        stamps.add(source_stamp.__wrapped__(caller, tmp_path))
    assert len(stamps) == 2


def test_draws_have_their_distributions():
    assert stats.kstest([uniform(7, n) for n in range(20_000)], "uniform").pvalue > 0.01
    assert stats.kstest([normal(key, 3) for key in range(20_000)], "norm").pvalue > 0.01
    assert stats.kstest([wander(key, 2.4) for key in range(20_000)], "norm").pvalue > 0.01


def test_a_wander_is_smooth_and_forgets():
    start, near, far = np.array([[wander(k, at) for k in range(5000)] for at in (0.5, 0.6, 2.5)])
    assert np.corrcoef(start, near)[0, 1] > 0.95
    assert abs(np.corrcoef(start, far)[0, 1]) < 0.05


FAST_THEN_EXACT = """
from sim.kernels import kernel

kernel(fastmath=True)(lambda x: x**2)(1.0)

@kernel()
def exact(x):
    return x**2 + 1

exact(1.0)
print(exact.inspect_llvm(exact.signatures[0]))
"""


def test_a_kernel_rounds_alike_whatever_was_compiled_before_it(python, tmp_path):
    (tmp_path / "script.py").write_text(FAST_THEN_EXACT)
    code = python("script.py").stdout
    assert "fmul double" in code
    assert "fmul fast" not in code
