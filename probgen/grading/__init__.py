"""Grades students' answers with the formulas that the record stores."""
