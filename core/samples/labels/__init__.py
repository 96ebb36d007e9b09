"""Label values as classes or numbers, with their names, colours and dates."""
