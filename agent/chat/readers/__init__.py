"""One module for each kind of sentence. A reader returns a step, returns None, or raises `Unclear`."""
