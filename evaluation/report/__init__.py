"""From stored results to a report, and from a report to text, Markdown or HTML."""
