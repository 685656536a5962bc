"""What the model may use. langchain-core takes half a second and 25 MB to import, so this is imported on first use."""
