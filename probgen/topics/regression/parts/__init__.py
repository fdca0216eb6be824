"""Question parts, tables and plots that the regression problem types share."""
