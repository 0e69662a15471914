"""LoRA tuning, and the examples that it learns from."""
