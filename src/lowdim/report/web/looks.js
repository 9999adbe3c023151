
// How a column colours the rows. Shapes repeat what colours say, as in the still figures.

const INK = "#22262b", QUIET = "#555b63", FAINT = "#e3e6ea";
const NO_VALUE = { colour: "#c9ced4", marker: "o" }, CALM = { colour: "#56B4E9", marker: "o" };
const ALARMS = ["#D55E00", "#332288", "#882255", "#444444", "#E69F00", "#009E73"];
const OUTLINES = {
  o: "M1 0A1 1 0 1 1 -1 0A1 1 0 1 1 1 0",
  s: "M-.88 -.88H.88V.88H-.88Z",
  "^": "M0 -1.2L1.15 .85H-1.15Z",
  v: "M0 1.2L1.15 -.85H-1.15Z",
  D: "M0 -1.25L1.25 0L0 1.25L-1.25 0Z",
  P: "M-.4 -1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z",
  X: "M0 -.55L.6 -1.15L1.15 -.6L.55 0L1.15 .6L.6 1.15L0 .55L-.6 1.15L-1.15 .6L-.55 0L-1.15 -.6L-.6 -1.15Z",
};

// `of` has each row's place in `looks`, whose last is for no value.
function colouring(rows, column) {
  const { colours, markers, ramps } = rows;
  if (!column) return { looks: [{ colour: colours[0], marker: "o" }], of: new Uint16Array(rows.count) };
  const coded = (looks, codeOf) => ({
    looks: [...looks, NO_VALUE],
    of: Uint16Array.from(column.values, (value) => (value === null ? looks.length : codeOf(value))),
  });
  if (column.levels) {
    const isFlag = ["wrong", "unfamiliar"].includes(column.role);
    const usual = (i) => ({ colour: colours[i % colours.length], marker: markers[i % markers.length] });
    const flag = (i) => (i ? { colour: ALARMS[i - 1], marker: "XD^vPs"[i - 1], isLoud: true } : CALM);
    return coded(column.levels.map((_, i) => (isFlag ? flag(i) : usual(i))), (value) => value);
  }
  // Without the outer fiftieths, or one stray would leave all others the same colour.
  const sorted = Float64Array.from(column.values.filter((value) => value !== null)).sort();
  const outer = Math.floor(sorted.length / 50), inner = sorted.subarray(outer, sorted.length - outer);
  let [low, high] = extent(inner[0] < inner.at(-1) ? inner : sorted);
  if (column.role === "error") low = -(high = Math.max(high, -low));
  const ramp = column.role === "error" ? ramps.signed : ramps.rising;
  const share = (value) => Math.min(Math.max((value - low) / (high - low || 1), 0), 1);
  const shade = (value) => Math.round(share(value) * (ramp.length - 1));
  return { ...coded(ramp.map((colour) => ({ colour, marker: "o" })), shade), ramp, low, high, isCut: low > sorted[0] || high < sorted.at(-1) };
}

function extent(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : [0, 0];
}

// A marker of this radius, or with "ring" an open circle, on a canvas of its own.
function swatch({ colour, marker }, radius) {
  const side = 2 * Math.ceil(1.25 * radius) + 1;
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = canvas.getContext("2d");
  pen.setTransform(radius, 0, 0, radius, side / 2, side / 2);
  Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: 0.17 });
  if (marker === "ring") pen.stroke(new Path2D(OUTLINES.o));
  else pen.fill(new Path2D(OUTLINES[marker]));
  return canvas;
}
