"""The two ways in which a judge is asked: about the whole text, or narrow questions about a sentence."""
