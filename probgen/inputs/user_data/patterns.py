"""Regular expressions for the headings and labels that indicate a column's or row's role."""

import re
from collections.abc import Sequence

from probgen.inputs.tabular.summary_rows import TOTAL_LABEL_PATTERN


def _compile_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


YEAR = _compile_pattern(r"(1[89]|2[01])\d\d")
TITLE = _compile_pattern(r"\b(survey|results|data|table|lab|study|export)\b(?!.*\?)")
DATE = _compile_pattern(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}\b.*|\d{4}-\d\d|\d{1,2}[- ][a-z]{3}\b.*")
CLASS_INTERVAL = _compile_pattern(
    r"[\[(]?[$£€]?\d[\d.]* ?(-|–|—|,|to|- ?<|[<≤].{1,6}[<≤]) ?[$£€]?\d[\d.]*[\])]?"
)

ROW_INDEX = _compile_pattern(r"|row ?(names?|id|labels?)|unnamed: \d+|\.\.\.\d+")
"""The headings that R, pandas and spreadsheets give to row numbers."""
IDENTIFIER = _compile_pattern(
    r"(.*[ _.-])?(id|identifier)|(?-i:\w*[a-z](ID|Id))|((first|last|full|student) ?)?name"
    r"|(student|subject|case|row|participant|patient|person|roll|serial)[ _]?(id|no\.?|number|#)"
)
CASE_NOUN = _compile_pattern(
    r"#|no\.?|nr\.?|num(ber)?|index|row|case|subject|obs|observation|student|pupil|participant"
    r"|patient|person|respondent|pair|record"
)
"""Headings that indicate an identifier only if the values are consistent with one."""
TIME_OR_SITE = _compile_pattern(
    r"(year|month|week|day|date|hour|minute|second|time|quarter|period|trial|run|plot|site"
    r"|quadrat|rep|replicate|block)s?"
)
GROUP = _compile_pattern(
    r"(.*[ _])?(group|grp|treatment|trt|condition|arm|sex|gender|class|section|species|variety"
    r"|category|type|diet|method|brand|region|team)([ _]?(code|id|no\.?|number|#))?"
)
COMMENT = _compile_pattern(r"notes?|comments?|remarks?")
BINARY_OUTCOME = _compile_pattern(
    r"yes|no|y|n|(dis)?agree|pass(ed)?|fail(ed)?|for|against|success(es)?|failures?|true|false"
    r"|died|survived"
)
RESPONSE = _compile_pattern(rf"{BINARY_OUTCOME.pattern}|(fe)?males?|(wo)?men|boys|girls")

FREQUENCY = _compile_pattern(
    r"((absolute|observed) )?freq(uency|uencies)?\.?|(?-i:f)|tally|häufigkeit|effectifs?"
    r"|frecuencia|fréquence|frequência"
)
COUNT = _compile_pattern(r"counts?|observed( counts?)?|anzahl")
SIZE = _compile_pattern(r"n|f|number|total")
POSSIBLE_COUNT = _compile_pattern(
    r"(number|no\.?|#|count) of .*|students|people|persons|respondents|responses|votes|cases"
    r"|families|households"
)
PROPORTION = _compile_pattern(
    r"^\D*%\D*$|percent|\b(pct|proportion|share|rel(ative)?\.?[ _]?freq\w*|cum(ulative)?)\b|^cf$"
)

MEAN = _compile_pattern(r"mean|average|avg")
_CENTRES = r"mean|average|avg\.?|median|x[ _-]?bar|x̄|mittelwert|moyenne|promedio"
_SPREADS = (
    r"s\.?d\.?|s\.?e\.?m?|st(d|andard)?\.?[ _]?(dev(iation)?|err(or)?)\.?|std|var(iance)?|iqr"
)
_AFFIXED = r"(.*[ _.(])?({})([ _.()].*)?"
CENTRE = _compile_pattern(_AFFIXED.format(_CENTRES))
SPREAD = _compile_pattern(_AFFIXED.format(_SPREADS) + "|s")
RATE = _compile_pattern(_AFFIXED.format(r"rate|ratio|percent(age)?|pct|proportion|%|p[ _-]?hat|p̂"))
PERCENTAGE_LABEL = _compile_pattern(
    r"(%|percent(age)?|proportion)( \D*)?|((cure|success|pass|response) )?rate( \(%\))?|\D* \(?%\)?"
)
STATISTIC = _compile_pattern(
    rf"(sample )?({_CENTRES}|{_SPREADS}|min(imum)?|max(imum)?|range|mode|q[13]"
    r"|(lower|upper|first|third) quartile|p[ -]value)( \(.*\))?"
)
"""The name of a statistic alone, without the name of a variable."""
QUANTITY = _compile_pattern(
    r"(age|height|weight|mass|length|score|temperature|income|salary|price|cost|time|distance"
    r"|speed|dose)( \(.*\))?"
)
SCALE_LEVEL = _compile_pattern(
    r"(very )?(poor|bad|fair|good|low|high|weak|strong|short|tall)|excellent"
    r"|(above|below)[ -]average|(?-i:SA|SW|NE|NW|ND)"
)
"""Labels beside which "Average", "SD" and "SE" are ratings or regions."""
WAVE_VARIABLE = _compile_pattern(r"((string|pipe|wave) ?)?(length|tension|harmonic)( \(.*\))?")
"""Variables beside which "Frequency" may be a measurement."""
FRACTION = _compile_pattern(r"\d+ ?(/|of|out of) ?\d+")

POSSIBLE_TOTAL = _compile_pattern(
    r".*\btotal\b.*|n|all( \w+)?|both( \w+)?|combined|everyone|base|respondents|count|column \d+"
)
"""Labels that indicate a margin only if their counts are the sums of the others."""

SAMPLE_SIZE = _compile_pattern(
    r"(sample|group)[ _]?sizes?( \(n\))?|out[ _]of|((number|no\.?|#) of |n[ _]?)?trials|n[ _]?total"
    r"|total[ _](n|number|count|cases|trials)|number in (the )?(sample|group)|denominator"
)
ALL_CASES = _compile_pattern(
    r"((number|no\.?|#|n)( of)? )?(patients|students|pupils|people|persons|subjects|participants"
    r"|respondents|children|adults|voters|customers|visitors|applicants|employees|households|items"
    r"|seeds|plants|mice|animals|attempts|shots|tosses|flips|games|cases|surveyed|sampled|tested"
    r"|asked|polled|treated|enrolled|inspected|examined|planted|sent|attempted|played|at[ -]bats)"
    r"|total\b.*|.*\btotal|all( \w+)?|number|count|size|sample|base|population|at risk"
)
"""Labels that may denote either sample sizes or another category."""
OUTCOME = _compile_pattern(
    r"(?!(survey|sampl|test|ask|poll|treat|enroll|inspect|examin|plant|attempt|play)ed)\w{3,}ed"
    r"|yes|success(es)?|failures?|events?|deaths?|wins|losses|hits|misses|heads|tails|goals|defects"
    r"|passes|fails|positives?|negatives?|survivors|controls|others"
    r"|died|dead|won|sold|made|defectives?|correct|responders"
)
OUTCOME_VARIABLE = _compile_pattern(r"|outcome|result|response|answer")
NEGATION = _compile_pattern(r"not\b|non|no (?!of\b)|other\b|without\b")
PLURAL = _compile_pattern(r".*[a-z][^siu\W]s|(number|no\.?|#) of .*")
SUCCESS_SYMBOL = _compile_pattern(r"[xkr]")


def is_size_label(label: str, other_labels: Sequence[str]) -> bool:
    """Return whether `label` denotes sample sizes. "N" among initials such as "Y" does not."""
    if label.lower() == "n":
        return all(len(other) > 1 or SUCCESS_SYMBOL.fullmatch(other) for other in other_labels)
    return bool(SAMPLE_SIZE.fullmatch(label) or TOTAL_LABEL_PATTERN.fullmatch(label))


def are_complementary_outcomes(labels: Sequence[str]) -> bool:
    """Return whether `labels` name complementary outcomes, such as "Cured" and "Not cured"."""
    return any(map(NEGATION.match, labels)) or all(map(BINARY_OUTCOME.fullmatch, labels))
