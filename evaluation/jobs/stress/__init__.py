"""`recflect stress`: the search for counterexamples."""
