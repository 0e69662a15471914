"""Stage 1: from a data set to cases."""

from recflect.evaluation.cases import perturbations as perturbations  # registers the built-in ones
