"""Reading of an instructor's data file in any layout, with a report of its columns and rows.

`header` locates the table and `columns` classifies its columns. `layouts` infers a layout when
none is given, `roles` assigns the columns to it, and `reader` builds the cases and the report.
`measures`, `sample_sizes` and `margins` exclude statistics, sample sizes and totals.
"""
