"""Frames, sound and subtitles, all on one clock: seconds as a player shows them."""
