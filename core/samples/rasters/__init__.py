"""Reading images: files, arrays and stacks, their bands, and their values at pixels."""
