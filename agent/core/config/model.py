"""The [model] and [embedder] sections."""

from pydantic import Field, SecretStr

from agent.core.fields import Seconds, Strict, Text


class ModelConfig(Strict):
    name: Text | None = Field(None, description="A catalogue name, a GGUF file, a server's URL, or none")
    context: int = Field(4096, ge=512)
    idle_seconds: Seconds = Field(900, description="Unload after this long unused; 0 never unloads")
    api_key: SecretStr | None = None


class EmbedderConfig(Strict):
    name: Text = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    idle_seconds: Seconds = Field(900, description="Unload after this long unused; 0 never unloads")
