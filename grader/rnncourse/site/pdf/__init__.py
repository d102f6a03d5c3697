"""The PDF: document transforms, the LaTeX writer and its style, and the run of TeX."""
