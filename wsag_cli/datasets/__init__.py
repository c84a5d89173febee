"""Datasets of video and article pairs, in each form that they come in."""
