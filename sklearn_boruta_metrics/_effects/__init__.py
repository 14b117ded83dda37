"""What the selected columns do: which predict best together, and the effect of each."""
