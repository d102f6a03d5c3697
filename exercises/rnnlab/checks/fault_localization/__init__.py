"""Find the faulty lines of an answer, by rerunning it with some of its values repaired."""
