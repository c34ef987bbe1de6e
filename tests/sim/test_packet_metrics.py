import numpy as np
import pytest


@pytest.mark.parametrize("duration_s", [2.2, 20])
def test_the_summary_agrees_with_the_events_after_the_warm_up(run, duration_s):
    finished = run("star", senders=20, rate_hz=15, warmup_s=2, duration_s=duration_s)
    summary, delivered = finished.summary, finished.events("delivered")
    delivered = delivered.filter(delivered["born_us"] >= 2_000_000)
    delays_s = (delivered["t_us"] - delivered["born_us"]).to_numpy() / 1e6
    generated = (finished.events("generated")["t_us"] >= 2_000_000).sum()
    assert summary["delivery_ratio"] == pytest.approx(len(delivered) / generated)
    assert summary["delay_mean_s"] == pytest.approx(delays_s.mean())
    assert summary["delay_median_s"] == pytest.approx(np.median(delays_s))
    assert summary["delay_p95_s"] == pytest.approx(np.percentile(delays_s, 95))
    assert summary["throughput_bit_s"] == pytest.approx(400 * len(delivered) / (duration_s - 2))
    assert summary["energy_per_delivered_j"] * len(delivered) == pytest.approx(
        21 * 0.0564 * (duration_s - 2), rel=0.01
    )
    assert finished.timeline("delivered")["value"][-1] == len(delivered)
    assert finished.timeline("pending")["value"].min() >= 0
