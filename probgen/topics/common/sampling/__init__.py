"""Value grids, and generation of samples, count tables, parameters and test outcomes."""
