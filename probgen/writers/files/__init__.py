"""The output directory and its format-independent files: record, data files and entry grid."""

from probgen.writers.format import OutputFormat

FORMAT = OutputFormat("json", "the record only", "record")
