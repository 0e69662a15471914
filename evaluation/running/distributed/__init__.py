"""`--ray`: the workers run on a Ray cluster, and the process that was started stores all that they make."""
