"""The score where there are no labels: from the tests, and from the land's own pixels."""
