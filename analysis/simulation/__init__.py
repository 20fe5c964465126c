"""Simulated raters and synthesised sounds."""
