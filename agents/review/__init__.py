"""The review task, after Review-LLM."""
