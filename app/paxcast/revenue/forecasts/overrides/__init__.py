"""An analyst's own figure for a departure, served beside the model's and scored with it."""
