"""An instructor's own notebooks, which are run whole and scored by nbgrader's rules."""
