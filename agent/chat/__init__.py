"""One turn: understand, act, reply."""
