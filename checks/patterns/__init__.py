"""A reader of English, by regular expressions. Nothing here looks at the history."""
