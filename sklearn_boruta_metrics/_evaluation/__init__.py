"""Reports that judge predictions and models by every metric."""
