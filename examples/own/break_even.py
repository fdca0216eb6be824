from probgen.authoring import DataOptions, Library, Mistake, Question, Step, Study, problem_type


@problem_type("Reaching a target")
def break_even(q: Question, options: DataOptions, library: Library) -> None:
    """Where the fitted line reaches a given height."""
    study = Study(q, options, library)
    study.draw()
    study.summarise("slope", "intercept", target=q["y_mean"] + 3)
    q.formulas(
        Step(
            "crossing = (target - intercept) / slope",
            Mistake("target / slope", "left out the intercept"),
        )
    )
    q.symbols["crossing"] = q.symbols["x"]
    study.tell("The {{term.line}} is {{line}}.")
    q.number("crossing", "At what {{x.name}} does the line reach {{target|y.amount}}?", points=2)
