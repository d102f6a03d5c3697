"""Extract passing answers from notebooks, and carry them to later exercises in my_answers.py."""
