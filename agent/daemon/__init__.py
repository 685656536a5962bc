"""Puts the parts together, starts and stops them, and watches their health."""
