"""From scored spans to the Timeline that users read."""
