"""The time grammar: word tables for each language feed one composer."""
