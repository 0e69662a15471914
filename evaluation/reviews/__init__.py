"""Generated reviews, set against the ones that users really wrote."""
