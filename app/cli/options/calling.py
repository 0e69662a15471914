"""Flags that say which models are called, and how."""

import click

from recflect.cli.options.base import switch, together, value

pace = together(
    value("--concurrency", "N", "The most requests in flight. Default: 8 for a server, 1 embedded."),
    value("--timeout", "SECONDS", "For one request, not counting its wait in the server's queue. Default: 180."),
    value("--retries", "N", "For one request. Default: 4."),
    value("--budget", "X", "Stop, resumably, once the run has spent this much at its prices."),
)
ray = value(
    "--ray",
    "ADDRESS",
    "Work on a Ray cluster: HOST:PORT, auto, or local to start one here. --concurrency is then for each node.",
)
batch_file = value(
    "--batch-file",
    "FILE",
    "Send nothing. Write the requests that the cache lacks as OpenAI Batch input, and exit with 4 if there are any.",
)
extra_body = value(
    "--extra-body",
    "[MODEL=]JSON",
    """More fields for each request, as in '{"reasoning_effort": "low"}'. Repeatable.""",
    multiple=True,
)
models = together(
    value(
        "--model",
        "NAME",
        "A Hugging Face name, OWNER/REPO-GGUF:Q4_K_M, folder or GGUF file to run here; "
        "openai:NAME; or the model of --base-url. "
        "compare and reviews take several. Default: HuggingFaceTB/SmolLM2-360M-Instruct.",
        multiple=True,
    ),
    value("--base-url", "URL", "An OpenAI-compatible server: one for all the models, or one for each.", multiple=True),
    value("--api-key-env", "VAR", "The environment variable that holds that server's key.", multiple=True),
    value("--reflector-model", "NAME", "The model that critiques. Default: the one that writes."),
    value("--reflector-base-url", "URL", "The reflector's server, if it is another."),
    value("--reflector-api-key-env", "VAR", "The variable that holds the reflector's key."),
    value("--temperature", "T", "Default: 0."),
    value("--frequency-penalty", "X", "Against repeating words. Default: 0, and 0.5 for reviews."),
    value("--max-tokens", "N", "The longest answer. Default: 1024 for a server, 160 embedded."),
    extra_body,
    pace,
    value("--price", "[MODEL=]IN,OUT", "The price of a million tokens, as in 0.15,0.60. Repeatable.", multiple=True),
    click.option("--cache/--no-cache", default=None, help="Use stored replies again. Default: on."),
    switch("--exact", "Make the embedded engine repeat itself exactly. Slower."),
    switch("--langsmith", "Send traces to LangSmith, which is otherwise off whatever the environment says."),
)
