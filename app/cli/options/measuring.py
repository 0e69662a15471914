"""Flags that say how texts are scored, and what a report must meet."""

from recflect.cli.options.base import listed, switch, together, value

gates = together(
    value("--fail-under", "METRIC=X", "Exit 1 if any agent's mean is lower; or AGENT:METRIC=X. Repeatable.", True),
    value("--fail-over", "METRIC=X", "The same if it is higher, as for faulty or unsure.", True),
)
metrics = listed("--metrics", "A,B", "More metrics: words, or your own as module:name or file.py:name.")
scorer = together(
    value("--scorer", "paper|reference", "The paper's description of the metrics (default), or its released code's."),
    value("--weights", "S,K,T,L", "For semantic, keyword, structure, length. Default: 0.4,0.25,0.2,0.15."),
)
scoring = together(
    scorer,
    switch("--embeddings", "Also compare MiniLM embeddings (a 90 MB download)."),
    metrics,
)
