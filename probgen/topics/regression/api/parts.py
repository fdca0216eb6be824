"""`probgen.authoring.parts`: the standard parts of a Study."""

from probgen.topics.common.inference import parts as inference
from probgen.topics.regression.api.adapters import adapt_to_study
from probgen.topics.regression.parts import common

LINEAR_RELATIONSHIP = common.LINEAR_RELATIONSHIP
OF_THE_SLOPE = common.SLOPE_TEST_PHRASE
SLOPE_INTERVAL = common.SLOPE_INTERVAL
STRENGTHS = common.STRENGTH_DEFINITIONS

ask_interval = adapt_to_study(inference.ask_interval)
ask_yes_or_no = adapt_to_study(inference.ask_yes_or_no)
require_clear_outcome = common.require_unambiguous_outcome
ask_decision = common.ask_decision
ask_t_decision = common.ask_t_decision
ask_line = common.ask_fitted_line
ask_equation = common.ask_equation
ask_prediction = common.ask_prediction
ask_residual = common.ask_residual
slope_in_words = common.describe_slope
ask_slope_meaning = common.ask_slope_meaning
ask_intercept_meaning = common.ask_intercept_meaning
ask_r_squared_meaning = common.ask_r_squared_meaning
ask_s_meaning = common.ask_residual_sd_meaning
ask_extrapolation = common.ask_extrapolation
ask_cause = common.ask_causation
window_and_outcome = common.resolve_r_range_and_outcome
ask_conclusion = common.ask_conclusion
