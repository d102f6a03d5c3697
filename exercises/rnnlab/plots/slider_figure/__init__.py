"""A figure with sliders: a widget in Jupyter, plain HTML on a static site, and a PNG in print."""
