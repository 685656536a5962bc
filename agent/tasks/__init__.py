"""Schedule, queue, run, retry, alert and nightly cleanup."""
