"""`recflect compare` and `explain`: agents side by side, over perturbed histories."""
