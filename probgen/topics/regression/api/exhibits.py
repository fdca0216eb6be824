"""`probgen.authoring.exhibits`: the tables and plots of a Study."""

from probgen.topics.common.base import markdown_tables
from probgen.topics.regression.api.adapters import adapt_to_study
from probgen.topics.regression.parts import exhibits

ANOVA_HEADER = exhibits.ANOVA_HEADER

table = adapt_to_study(markdown_tables.table)
summary = adapt_to_study(markdown_tables.build_summary_table)
anova = exhibits.build_anova_table
data_columns = exhibits.build_vertical_data_table
data_rows = exhibits.build_horizontal_data_tables
data_beside = exhibits.lay_out_data_with_figure
frame = exhibits.create_plot
bare_frame = exhibits.create_unlabelled_plot
bands = exhibits.add_interval_bands
band_edge = exhibits.compute_band_limit
band_plot = exhibits.render_band_plot
points = exhibits.list_points
spreads = exhibits.render_error_dotplots
add_line = exhibits.add_fitted_line
described = exhibits.build_alt_text
scatterplot = exhibits.render_scatterplot
