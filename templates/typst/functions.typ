<# The functions that the other Typst templates call. #>
#let m(alt, it) = math.equation(alt: alt, it.body)
#let unbroken(alt, it) = box(math.equation(alt: alt, it.body))
#let worked(alt, it) = par(math.equation(alt: alt, it.body))
#let wrapped(alt, it) = pad(y: 1.2mm, par(leading: 1em, math.equation(alt: alt, it.body)))
#let tall(alt, it) = math.equation(alt: alt, block: true, it.body)
#let note(body) = text(8.5pt, body)

// Figure coordinates are in tenths of a millimetre, measured from the lower left corner.
#let pens = (
  grid: 0.3pt + luma(170),
  axis: 0.6pt,
  line: 0.9pt,
  dashed: (thickness: 0.7pt, dash: (1.4mm, 0.9mm)),
  bar: 3mm + luma(120),
  solid: (thickness: 1.6mm, cap: "round"),
  small: (thickness: 1.05mm, cap: "round"),
)
#let xy(p) = (p.at(0) * 0.1mm, p.at(1) * -0.1mm)
#let strokes(pen, paths) = place(curve(stroke: pens.at(pen), ..paths.map(path =>
  (curve.move(xy(path.first())), ..path.slice(1).map(p => curve.line(xy(p))))).flatten()))
#let spots(pen, points) = if pen == "ring" {
  for p in points { place(center + horizon, dx: xy(p).at(0), dy: xy(p).at(1), circle(radius: 1.6mm, stroke: 0.6pt)) }
} else { strokes(pen, points.map(p => (p, (p.at(0) + 0.05, p.at(1))))) }
#let caption(x, y, anchor, body) = place(
  if anchor == "right" { right } else if anchor == "left" { left } else { center } + horizon,
  dx: x * 0.1mm, dy: y * -0.1mm,
  if anchor == "turned" { rotate(-90deg, box(width: 120mm, body)) } else { box(width: 120mm, body) },
)
#let plot(width, height, alt, marks) = figure(alt: alt, block(width: width * 0.1mm, height: height * 0.1mm,
  place(bottom + left, block(width: 0pt, height: 0pt, text(8pt, marks)))))

#let problem-title(title, points) = block(sticky: true, above: 0pt, below: 2.8mm, width: 100%,
  inset: (top: 3mm, bottom: 1.4mm), stroke: (bottom: 0.5pt), { heading(level: 2, title); place(bottom + right, points) })
#let listing(..lines) = block(stroke: 0.4pt, inset: 2mm, align(left, par(leading: 1.6mm, lines.pos().map(line => raw(line)).join(linebreak()))))
#let shrunk(factor, width, body) = scale(factor * 100%, reflow: true, block(width: width, breakable: false, body))
