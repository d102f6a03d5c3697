"""A fallback for matplotlib in the browser, where matplotlib cannot be installed.

It implements a subset of the API, and draws the same data, colours and limits as matplotlib. Any
other call or argument is named in one sentence under the cell; see `unsupported`.
"""
