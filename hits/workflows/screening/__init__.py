"""Deciding whose ratings count."""
