"""Read image datasets into one ``Dataset`` type. Users import ``dataloupe`` instead."""
