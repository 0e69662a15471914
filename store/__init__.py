"""The only SQL: migrations, runs, traces, scores and the reply cache."""
