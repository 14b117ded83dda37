"""Reports that score predictions and models by every metric."""
