"""The user's own agents: functions and LangGraph graphs."""
