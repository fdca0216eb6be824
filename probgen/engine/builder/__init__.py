"""The `Question` builder, with which a problem type defines givens, text and parts."""
