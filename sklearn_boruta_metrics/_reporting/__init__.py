"""Tables, plots and progress: they read a selection and never change it."""
