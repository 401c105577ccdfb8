// Draws the blocks that pdf.py passes as JSON. Strings are only ever shown, never evaluated.
#let report = json(bytes(sys.inputs.report))
#let (accent, muted, caution, rule) = (rgb("1f5673"), rgb("5f6670"), rgb("9a4a0b"), rgb("cfd6db"))
#let east-asian = report.language in ("zh", "ja")

// Libertinus has narrow quotation marks, and East Asian text wants its own.
#let latin = if east-asian { (name: report.fonts.first(), covers: "latin-in-cjk") } else { report.fonts.first() }

#set document(title: report.title)
#set text(font: (latin, ..report.fonts.slice(1)), size: if east-asian { 10.5pt } else { 11pt }, lang: report.language)
#set par(leading: if east-asian { 0.9em } else { 0.68em }, spacing: if east-asian { 1.4em } else { 1.1em })
#set list(indent: 0.3em, spacing: 0.85em, marker: text(accent, "•"))
#set enum(indent: 0.3em, spacing: 0.85em)
#set page(paper: "a4", margin: 2.5cm, footer: context {
  set text(8.5pt, muted)
  let name = if here().page() > 1 and report.title.clusters().len() < 90 { report.title }
  grid(columns: (1fr, auto), name, counter(page).display("1 / 1", both: true))
})
#show heading: set text(accent)
#show heading.where(level: 1): set text(14pt)
#show heading.where(level: 2): set text(11pt)
#show heading: set block(above: 1.7em, below: 0.9em)
// Let a very long word break, or it would run off the page.
#show regex("[!-~]{60,}"): word => word.text.clusters().map(box).join()

#let span(it) = {
  if it.style == "cite" {
    link(label("reference-" + it.text), text(0.82em, accent, "[" + it.text + "]"))
  } else if it.style == "mark" {
    text(0.92em, caution, emph(it.text))
  } else if it.style == "source" {
    emph(it.text)
  } else if it.style == "link" and it.text.len() < 8000 {
    link(it.text, text(accent, it.text))
  } else if it.style == "detail" {
    text(muted, it.text)
  } else {
    it.text
  }
}

// A citation never starts a line.
#let spans(line) = for (i, it) in line.enumerate() {
  let before-cite = i + 1 < line.len() and line.at(i + 1).style == "cite"
  if before-cite and it.text.ends-with(" ") { it.text = it.text.trim(at: end) + "\u{a0}" }
  span(it)
}

#let draw(it) = {
  if it.kind == "heading" {
    heading(level: it.level, it.text)
  } else if it.kind == "paragraph" {
    par(spans(it.line))
  } else if it.kind == "bullets" {
    let items = it.items.map(spans)
    if it.start == none { list(tight: false, ..items) } else { enum(tight: false, start: it.start, ..items) }
  } else if it.kind == "sources" {
    set text(9.5pt)
    for document in it.documents {
      block(sticky: true, below: 0.6em, spans(document.line))
      pad(left: 1.2em, document.places.map(((number, place)) => {
        [#text(accent, "[" + str(number) + "]")#label("reference-" + str(number))]
        if place != "" { "\u{a0}" + place }
      }).join("; "))
    }
  } else if it.kind == "quotes" {
    set text(9.5pt)
    for (number, quotes) in it.entries { par(text(accent, "[" + str(number) + "] ") + quotes.join(" ")) }
  } else if it.kind == "table" {
    let columns = calc.max(it.header.len(), ..it.rows.map(array.len))
    let header = it.header.map(cell => text(accent, strong(spans(cell))))
    set text(if columns > 5 { 8pt } else { 9.5pt }, hyphenate: columns > 5)
    table(
      columns: columns,
      inset: (x: 0.6em, y: 0.6em),
      stroke: (x: none, y: 0.5pt + rule),
      fill: (_, y) => if y == 0 and header != () { rgb("f1f5f7") },
      ..if header != () { (table.header(..header),) },
      ..it.rows.join(default: ()).map(spans),
    )
  } else if it.kind == "quotation" {
    block(width: 100%, stroke: (left: 1.5pt + rule), inset: (left: 11pt), outset: (y: 3pt), spacing: 1.5em, {
      for inner in it.blocks.slice(0, -1) { draw(inner) }
      let last = it.blocks.last()
      block(sticky: last.kind == "paragraph", draw(last))
      block(above: 0.85em, text(9.5pt, muted, "— " + spans(it.source)))
    })
  } else if it.kind == "references" {
    set text(9.5pt)
    v(0.3em)
    for entry in it.entries {
      block(spacing: 0.95em, grid(
        columns: (2.4em, 1fr),
        [#text(accent, "[" + entry.number + "]")#label("reference-" + entry.number)],
        {
          spans(entry.line)
          for quote in entry.quotes { block(above: 0.7em, text(muted, quote)) }
        },
      ))
    }
  }
}

#block(below: 1.2em, {
  set par(leading: 0.45em)
  text(if report.title.len() > 90 { 16pt } else { 23pt }, weight: "bold", report.title)
})
#if report.subtitle != "" { block(text(muted, report.subtitle)) }
#block(below: 1.6em, line(length: 100%, stroke: 0.8pt + accent))
#if report.warning != "" { block(width: 100%, fill: rgb("fdf3e4"), inset: 8pt, text(caution, report.warning)) }
#if report.contents != "" {
  outline(title: report.contents, depth: 1)
  pagebreak()
}
#for it in report.blocks { draw(it) }
