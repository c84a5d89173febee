"""Grounding a whole library, on one machine or a cluster."""
