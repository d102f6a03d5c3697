"""Create a course, change its points, update its assignments and restore its gradebook."""
