"""Summaries, task notes, facts, recall, lifecycle and habits."""
