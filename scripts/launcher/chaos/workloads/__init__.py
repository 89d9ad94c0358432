"""One module for each kind of work, with the model that judges it."""
