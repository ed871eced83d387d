"""Tables and figures specific to one source. YAML files name these functions as they name a user's own."""
