"""Step 3: drawing check points, labelling them, and the score so far."""
