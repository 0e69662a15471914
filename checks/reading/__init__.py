"""From clauses to typed claims. Nothing here looks at the history."""
