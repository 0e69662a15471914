"""Records as Rich text. Nothing here imports Textual, and no string is ever read as markup."""
