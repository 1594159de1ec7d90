"""Many jobs under limits: the sweep file, the stored results, and running here or on a cluster."""
