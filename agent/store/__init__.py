"""All SQL: rows, the outbox, traces and ordered migrations."""
