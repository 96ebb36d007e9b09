"""Records, and the plots and reports that are drawn from them."""
