"""The trained reader: a multilingual encoder that marks what a text claims."""

from recflect_reader.reader import Trained

__all__ = ["Trained"]
