"""How alike two explanations are."""
