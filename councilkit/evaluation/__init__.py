"""`council eval`: the same cases put to one model, to a vote and to the council."""
