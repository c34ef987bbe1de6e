"""Keys and parameters in words, for axes and tables."""

_UNITS = {"bit_s": "bit/s", "m_s": "m/s", "m": "m", "s": "s", "j": "J"}
_UNITS |= {"db": "dB", "dbm": "dBm", "hz": "Hz", "w": "W", "ppm": "ppm"}
_WORDS = {
    "alive": "Nodes alive",
    "alive_by_round": "Nodes alive",
    "delivered_by_round": "Readings delivered",
    "energy_left_by_round": "Energy left (J)",
    "packets_at_base": "Packets at the base station",
    "packets_at_base_by_round": "Packets at the base station",
    "cpu_s": "CPU time (s)",
    "delay_mean_s": "Mean delay (s)",
    "delay_so_far_s": "Mean delay so far (s)",
    "delivery_by_generation": "Delivery by time of generation",
    "delivery_so_far": "Delivery ratio so far",
    "epsilon": "ε",
    "event_delay_mean_s": "Mean delay to pick-up (s)",
    "collected_share": "Share of events collected",
    "localization_error_mean_m": "Mean localization error (m)",
    "localization_error_over_range": "Mean localization error / range",
    "localization_error_rms_m": "RMS localization error (m)",
    "localized": "Share localized",
    "localized_share": "Share localized",
    "localization_processor_s": "Computing time of a node (s)",
    "localization_energy_j": "Radio energy to localize (J)",
    "value": "Value of information",
    "voi": "Value of information",
    "voi_share": "Share of value collected",
    "yield_so_far": "Data yield so far",
}


def words(name: str) -> str:
    """A key or a parameter as an axis label: "range_m" is "Range (m)"."""
    if name in _WORDS:
        return _WORDS[name]
    unit = next((unit for unit in _UNITS if name.endswith(f"_{unit}")), None)
    stem = (name.removesuffix(f"_{unit}") if unit else name).replace("_", " ")
    stem = stem.replace(".", " ").strip()
    return stem[:1].upper() + stem[1:] + (f" ({_UNITS[unit]})" if unit else "")
