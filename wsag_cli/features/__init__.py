"""Encoders that turn picture, speech and text into vectors, and the cache that keeps them."""
