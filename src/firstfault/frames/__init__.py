"""What frames mean: their names, their roles, folding and the culprit."""
