"""Types, configuration, the clock and errors."""
