"""Hearth: a home-server assistant for a CPU-only mini-PC."""
