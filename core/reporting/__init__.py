"""Records (a run's results as JSON data), and the plots and reports drawn from them."""
