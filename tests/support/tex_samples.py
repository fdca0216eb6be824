"""TeX maths as instructors write it, which every writer must typeset."""

from probgen.model import tex_symbols

FORMULAS = [
    r"\mathbf{1}_{[0, 1)}(x) + \frac{I_{(0, \infty]}}{\lfloor x} + \hat{)}",
    r"\int_0^1 x^2\,dx = \left[\frac{x^3}{3}\right]_0^1 + \left.\frac{df}{dx}\right|_{x=0}",
    r"\ell(\theta) = \prod_{i=1}^n f(x_i;\theta), \quad \frac{\partial^2 \ell}{\partial\theta^2}",
    r"\lim_{n\to\infty} \left(1 + \tfrac{1}{n}\right)^n = e, \quad "
    r"\sum\limits_{k} \dfrac12 \ne \frac 1 23",
    r"\begin{pmatrix}1{,}5 & -2\\ 3 & \frac{1}{2}\end{pmatrix}^{-1} "
    r"\begin{bmatrix}a\\b\end{bmatrix}"
    r"\begin{vmatrix}a & b\\c & d\end{vmatrix}",
    r"f(x)=\begin{cases}\frac{1}{b-a}, & \text{if } a \le x \le b\\ "
    r"0, & \text{otherwise}\end{cases}",
    r"\begin{aligned} f'(x) &= [g(x) \cdot h(x)]' \\ &= \frac{a}{b} + "
    r"12x \\ &\approx 3.5\end{aligned}",
    r"\begin{align*} a &= b & c &= d \\[2pt] [e] &\lt f & g &\gt h \end{align*}",
    r"\begin{array}{l|cr} x & 1 & 2\\ \hline P(x) & 0.25 & 0.75\end{array}",
    r"\operatorname{Var}(X) = \mathbb{E}[X^2], \ X_i "
    r"\overset{iid}{\sim} \mathcal{N}(\mu, \sigma^2)",
    r"\hat{\boldsymbol{\beta}} = (\mathbf{X}^\top \mathbf{X})^{-1}, \ "
    r"\|\vec{v}\|_2, \ \sqrt[3]{x+1}",
    r"\underbrace{a + b}_{\text{both}} + \overbrace{c}^{2} "
    r"\xrightarrow{d} \bigl( x \bigr) \Big|_0^1",
    r"\left\{ x \in [0, 1) \right\} \cup \left( 2, 3 \right] "
    r"\left\langle u \right\rangle^2 \{1, 2\}",
    r"\text{a [b]: 50\% é <} + \textbf{bold} + \$5 + 90° + α≤β + {n \choose k} + {\rm SE} + a/b",
    r"\sin x + \cos^2 y + \det A + \arg\max_\theta L + \Pr(A) + "
    r"\widetilde{xy} + \dot{x} + \ddot{y}",
]
_COMMANDS = [*tex_symbols.SYMBOLS, *sorted(tex_symbols.FUNCTIONS), *tex_symbols.SPACE_WIDTHS]
SYMBOL_LINES = [
    "x " + " x ".join(_COMMANDS[start : start + 14]) + " x"
    for start in range(0, len(_COMMANDS), 14)
]
"""Every command without arguments, between operands."""
