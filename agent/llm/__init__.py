"""The model and the embedder: workers, prefix cache, remote back end and downloads."""
