"""Students, their ids and their groups, and the tables that list them."""
