"""Scoring predictions against true segments."""
