"""Measures one case in a fresh process: clocks, calibration, stopping rules and system probes."""
