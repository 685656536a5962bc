"""Code that runs in child processes. Nothing outside this package imports llama_cpp, torch or numpy."""
