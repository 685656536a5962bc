"""HTTP: OpenAI, Ollama, REST and the page."""
