"""The class report and the statistics behind it."""
