"""A report presents a validation as text, figures, plots and a page."""
