"""The members of teams."""
