"""Each module with a `measure` function is one benchmark."""
