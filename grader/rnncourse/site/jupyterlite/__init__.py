"""JupyterLite, which runs the exercises in the browser."""
