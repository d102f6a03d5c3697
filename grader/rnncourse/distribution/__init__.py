"""The zips that an instructor distributes: student bundles, solutions and the autograder."""
