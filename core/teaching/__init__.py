"""Teaching a model with a few labels where it fails, and measuring it with the same labels."""
