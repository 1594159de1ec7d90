"""Processes: running commands and sweeps, and getting the stacks and symbols that logs lack."""
