"""`recflect reviews`: generated reviews, set against the ones that users really wrote."""
