"""The stages from a data set to a report, the loop that runs them, and the jobs above both."""
