"""The Home Assistant WebSocket client, and entity names."""
