"""The model's tool loop and context window, for chat and for `prompt` tasks."""
