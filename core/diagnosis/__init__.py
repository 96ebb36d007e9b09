"""Why a score drops: the buffer curve, the parts of the drop, and the verdict."""
