"""Many reports: reading them in parallel, grouping them, and comparing two runs."""
