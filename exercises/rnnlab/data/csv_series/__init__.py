"""Read a time series from a CSV file, however a spreadsheet has saved it."""
