"""Reports present a validation, or a model's performance, as text, figures, plots and a page."""
