"""Turning audio into vectors, and keeping those."""
