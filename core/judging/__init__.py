"""The score of a map that was made elsewhere, from a model of ours and no new label."""
