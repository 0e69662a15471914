"""One way to call a model, the embedded engine, and embeddings."""
