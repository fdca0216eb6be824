"""Manual grading in the browser. Each feature is a module over `GradingSession.open_gradebook`."""

from probgen.services.grading_session.grade_input import GradeInput
from probgen.services.grading_session.overview import GradeTable
from probgen.services.grading_session.session import GradingSession

__all__ = ["GradeInput", "GradeTable", "GradingSession"]
