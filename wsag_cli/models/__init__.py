"""Models that score spans of a video for each sentence, and their checkpoints."""
