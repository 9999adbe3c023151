"""The user's images. `folders` finds them, `decoding` reads one, and `source` makes a data set."""
