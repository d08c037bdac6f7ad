"""Users' own labels, as their tools exported them: a file a format, and `reading` to put a data set together."""
