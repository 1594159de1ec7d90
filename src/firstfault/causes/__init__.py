"""Findings to a report: merging, roles, the outcome, diagnoses and fingerprints."""
