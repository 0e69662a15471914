"""Prompt search, LoRA tuning and click prediction. Their heavy dependencies are extras."""
