# The browser's kernel runs this file as PYTHONSTARTUP, in the notebook's namespace, so that
# matplotlib can be imported before rnnlab is. Importing rnnlab installs the fallback.
__import__("rnnlab")
