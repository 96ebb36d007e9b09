"""The Processing provider: parameters and layers in, layers and files out."""
