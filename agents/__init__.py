"""The LangGraph graph, the agents built from it, and their tasks."""
