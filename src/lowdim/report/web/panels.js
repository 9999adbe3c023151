
// A row's card, the legend and the list. The user's text only ever becomes a text node.

const MOST_IN_A_LEGEND = 100;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (number) => number.toLocaleString("en-US");
const worded = (value) =>
  typeof value === "number" && Math.abs(value) < 1e4 ? String(Number(value.toPrecision(6))) : String(value);

function likeness(rows, row, width, height) {
  if (rows.pictures) return [pictureOf(rows, row)];
  return rows.spectra ? [spectrumOf(rows, row, width, height)] : [];
}

function pictureOf(rows, row) {
  const { across, size: [width, height], cell } = rows.pictures;
  const canvas = element("canvas", { width, height, className: "picture" });
  const corner = [(row % across) * cell[0], Math.floor(row / across) * cell[1]];
  canvas.getContext("2d").drawImage(rows.sheet, ...corner, width, height, 0, 0, width, height);
  return canvas;
}

// Over a few other rows, since spectra differ so little.
function spectrumOf(rows, row, width, height) {
  const canvas = element("canvas", { width: 2 * width, height: 2 * height, className: "spectrum" });
  const pen = canvas.getContext("2d"), { low, high } = rows.spectra;
  canvas.style.cssText = `width: ${width}px; height: ${height}px; vertical-align: middle`;
  const trace = (values, strokeStyle, lineWidth) => {
    Object.assign(pen, { strokeStyle, lineWidth }).beginPath();
    values.forEach((value, i) => pen.lineTo(
      (2 * width * i) / (values.length - 1), 2 + (2 * height - 4) * ((high - value) / (high - low || 1))));
    pen.stroke();
  };
  const step = Math.ceil(rows.count / 25);
  for (let other = rows.count - 1; other >= 0; other -= step) trace(rows.spectrum(other), "#d5d9de", 1.5);
  trace(rows.spectrum(row), rows.colours[0], 2.5);
  return canvas;
}

function cardOf(rows, row) {
  const [name, ...others] = rows.columns;
  const filled = others.filter((column) => rows.cell(column, row) !== "");
  const isLong = (column) => column.role === "text" && rows.cell(column, row).length > 24;
  const texts = filled.filter(isLong).map((column) =>
    element("p", { dir: "auto", title: column.name }, rows.cell(column, row)));
  const pairs = filled.filter((column) => !isLong(column)).map((column) =>
    element("div", {}, element("dt", {}, column.name), element("dd", {}, worded(rows.cell(column, row)))));
  const title = element("h3", {}, `${name.name} ${rows.name(row)}`);
  return [title, ...likeness(rows, row, 256, 130), ...texts, element("dl", {}, ...pairs)];
}

function legendOf(rows, column, { looks, of, ramp, low, high, isCut }, select) {
  if (!column) return [];
  const entry = (look, text, test) =>
    element("button", { onclick: () => select(test, `with ${column.name}: ${text}`) }, swatch(look, 11), text);
  const lacking = column.values.includes(null)
    ? [entry(NO_VALUE, "none", (row) => column.values[row] === null)] : [];
  if (ramp) {
    const bar = element("span", { className: "ramp" });
    bar.style.background = `linear-gradient(to right, ${ramp})`;
    return [`${isCut ? "≤ " : ""}${worded(low)}`, bar, `${isCut ? "≥ " : ""}${worded(high)}`, ...lacking];
  }
  const used = new Set(of), levels = [...column.levels.entries()].filter(([code]) => used.has(code));
  if (levels.length > MOST_IN_A_LEGEND) return [`${counted(levels.length)} values. `, ...lacking];
  return [...levels.map(([code, text]) => entry(looks[code], text, (row) => of[row] === code)), ...lacking];
}

// Without the columns that are empty or say "no" in all of these rows.
function listOf(rows, shown, on) {
  const says = (column, row) => rows.cell(column, row) !== "" && (column.role !== "unfamiliar" || column.values[row]);
  const place = (column) => ["actual", "predicted", "cluster", "text"].includes(column.role) ? 0 : 1;
  const columns = rows.columns.slice(1).filter((column) => shown.some((row) => says(column, row)));
  columns.sort((a, b) => place(a) - place(b));
  const hasLikeness = Boolean(rows.pictures || rows.spectra);
  const classOf = (column) => (column.levels || column.role === "text" ? "text" : "");
  const head = element("tr", {}, element("th", {}, rows.columns[0].name), ...(hasLikeness ? [element("th", {})] : []),
    ...columns.map((column) => element("th", { className: classOf(column) }, column.name)));
  const lines = shown.map((row) => element(
    "tr",
    { onpointerenter: () => on.point(row), onpointerleave: () => on.point(null) },
    element("td", {}, element("button", { onclick: () => on.visit(row) }, rows.name(row))),
    ...likeness(rows, row, 120, 40).map((canvas) => element("td", {}, canvas)),
    ...columns.map((column) => {
      const text = worded(rows.cell(column, row));
      return element("td", { className: classOf(column) + (text.length > 40 ? " prose" : "") }, text);
    }),
  ));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...lines));
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
