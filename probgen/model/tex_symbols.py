"""The TeX maths commands that every writer supports, with their characters and spoken names."""

from typing import NamedTuple


class TexSymbol(NamedTuple):
    """The Unicode character of a command, and the English words that a screen reader says."""

    character: str
    words: str


def _parse_symbols(table: str) -> dict[str, TexSymbol]:
    """Parse "command character words" entries. The words default to the command's name."""
    entries = (entry.split(maxsplit=2) for entry in table.replace("\n", ";").split(";") if entry)
    return {
        f"\\{name}": TexSymbol(character, words[0] if words else name)
        for name, character, *words in entries
    }


SYMBOLS = _parse_symbols("""
alpha α; beta β; gamma γ; delta δ; epsilon ϵ; varepsilon ε epsilon; zeta ζ; eta η; theta θ
vartheta ϑ theta; iota ι; kappa κ; lambda λ; mu μ; nu ν; xi ξ; pi π; rho ρ; varrho ϱ rho
sigma σ; varsigma ς sigma; tau τ; upsilon υ; phi ϕ; varphi φ phi; chi χ; psi ψ; omega ω
Gamma Γ; Delta Δ; Theta Θ; Lambda Λ; Xi Ξ; Pi Π; Sigma Σ; Upsilon Υ; Phi Φ; Psi Ψ; Omega Ω
ell ℓ; partial ∂; nabla ∇; infty ∞ infinity; hbar ℏ h bar; aleph ℵ; prime ′
emptyset ∅ the empty set; varnothing ∅ the empty set; forall ∀ for all; exists ∃ there exists
neg ¬ not; lnot ¬ not; angle ∠; triangle △; square □; top ⊤ transpose; bot ⊥ bottom; dagger †
therefore ∴; because ∵; checkmark ✓ tick
times ×; cdot ⋅ times; div ÷ divided by; pm ± plus or minus; mp ∓ minus or plus; ast ∗ star
star ⋆; circ ∘ ring; bullet ∙ dot; oplus ⊕ direct sum; otimes ⊗ tensor; cap ∩ and; cup ∪ or
wedge ∧ and; land ∧ and; vee ∨ or; lor ∨ or; setminus ∖ without
le ≤ is at most; leq ≤ is at most; ge ≥ is at least; geq ≥ is at least
leqslant ⩽ is at most; geqslant ⩾ is at least; ne ≠ is not equal to; neq ≠ is not equal to
nleq ≰ is not at most; ngeq ≱ is not at least; ll ≪ is much less than; gg ≫ is much greater than
approx ≈ is about; sim ∼ is distributed as; simeq ≃ is about; cong ≅ is congruent to
doteq ≐ is about; equiv ≡ is equivalent to; propto ∝ is proportional to; mid ∣ given
perp ⟂ is perpendicular to; parallel ∥ is parallel to; in ∈; notin ∉ not in; ni ∋ contains
subset ⊂ is a subset of; subseteq ⊆ is a subset of; supset ⊃ is a superset of
supseteq ⊇ is a superset of
to →; rightarrow → to; longrightarrow ⟶ to; leftarrow ← from; gets ← from; mapsto ↦ maps to
leftrightarrow ↔ corresponds to; Rightarrow ⇒ implies; Longrightarrow ⟹ implies; implies ⟹
Leftarrow ⇐ is implied by; Leftrightarrow ⇔ if and only if; iff ⟺ if and only if
Longleftrightarrow ⟺ if and only if; uparrow ↑ up; downarrow ↓ down
ldots … dots; dots …; cdots ⋯ dots; vdots ⋮ and so on; ddots ⋱ and so on
sum ∑ the sum of; prod ∏ the product of; int ∫ the integral of; iint ∬ the double integral of
iiint ∭ the triple integral of; oint ∮ the contour integral of; bigcup ⋃ the union of
bigcap ⋂ the intersection of
lfloor ⌊ the floor of; rfloor ⌋ ,; lceil ⌈ the ceiling of; rceil ⌉ ,; langle ⟨ open angle bracket
rangle ⟩ close angle bracket; vert | bar; lvert | bar; rvert | bar; Vert ‖ double bar
lVert ‖ double bar; rVert ‖ double bar; | ‖ double bar; { { open brace; } } close brace
lbrace { open brace; rbrace } close brace; % % percent; $ $ dollars; # # number; & & and
_ _ blank; colon : :
""")
LARGE_OPERATORS = {
    r"\sum",
    r"\prod",
    r"\bigcup",
    r"\bigcap",
    r"\int",
    r"\iint",
    r"\iiint",
    r"\oint",
}
LIMIT_FUNCTIONS = {f"\\{name}" for name in "lim limsup liminf min max sup inf det gcd Pr".split()}
"""The named functions whose subscript is set below them in display style."""
FUNCTIONS = LIMIT_FUNCTIONS | {
    f"\\{name}"
    for name in "ln log lg exp sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh "
    "arg deg dim ker".split()
}
SPACE_WIDTHS = {
    r"\,": 0.167, r"\:": 0.222, r"\;": 0.278, r"\!": -0.167, "\\ ": 0.333, "~": 0.333,
    r"\quad": 1, r"\qquad": 2,
}  # fmt: skip
"""The width of each spacing command, in em."""
STYLE_SWITCHES = {r"\displaystyle", r"\textstyle", r"\limits", r"\nolimits"}
DELIMITER_SIZES = {
    f"\\{name}{side}": size
    for name, size in {"big": 1.2, "Big": 1.8, "bigg": 2.4, "Bigg": 3.0}.items()
    for side in ("", "l", "r")
}
"""The height in em of the delimiter that follows each command."""
DELIMITERS = {*"()[]|/."} | {
    name for name, symbol in SYMBOLS.items() if symbol.character in "{}|‖⌊⌋⌈⌉⟨⟩"
}
ACCENTS = {
    r"\hat": "hat", r"\widehat": "hat", r"\bar": "bar", r"\overline": "bar", r"\tilde": "tilde",
    r"\widetilde": "tilde", r"\vec": "vector", r"\dot": "dot", r"\ddot": "double dot",
    r"\underline": "underlined",
}  # fmt: skip
"""The word that is spoken after the argument of each accent."""
FONTS = {
    f"\\{name}" for name in "mathrm mathit mathbf mathsf mathtt mathbb mathcal boldsymbol".split()
}
FRACTIONS = {r"\frac", r"\dfrac", r"\tfrac"}
TEXT_COMMANDS = {r"\text", r"\textbf", r"\textit", r"\texttt", r"\operatorname", r"\operatorname*"}
ARGUMENT_COUNTS = {
    **dict.fromkeys([*FRACTIONS, r"\binom", r"\overset", r"\underset"], 2),
    **dict.fromkeys([*ACCENTS, *FONTS, *DELIMITER_SIZES, "^", "_"], 1),
    **dict.fromkeys([r"\sqrt", r"\underbrace", r"\overbrace", r"\xrightarrow", r"\pmod"], 1),
}
ENVIRONMENT_DELIMITERS = {
    "matrix": (".", "."), "pmatrix": ("(", ")"), "bmatrix": ("[", "]"), "Bmatrix": (r"\{", r"\}"),
    "vmatrix": ("|", "|"), "Vmatrix": (r"\|", r"\|"), "cases": (r"\{", "."), "aligned": (".", "."),
    "gathered": (".", "."), "array": (".", "."),
}  # fmt: skip
"""The left and right delimiter of each environment. "." is none."""


def get_delimiter_character(delimiter: str) -> str:
    """Return the character that the TeX `delimiter` prints, which is "" for "."."""
    return SYMBOLS[delimiter].character if delimiter in SYMBOLS else delimiter.strip(".")
