"""Simulation designs: one module per paper, plus control and calibration designs."""
