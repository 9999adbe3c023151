
// Mouse, touch and keyboard on the plot. `on` hears of pointing, keeping, selecting and stepping.

const ZOOM_STEP = 1.5, PAN_STEP = 60, LEAST_DRAG = 4;

function listen(plot, on) {
  const canvas = plot.canvas, pressed = new Map();
  let start = null, hasDragged = false;
  const placeOf = (event) => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const gap = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, (start = placeOf(event)));
    hasDragged = pressed.size > 1;
    const selects = event.shiftKey || canvas.classList.contains("selecting");
    plot.lasso = selects && pressed.size === 1 ? [start] : null;
  };

  canvas.onpointermove = (event) => {
    const place = placeOf(event), before = pressed.get(event.pointerId);
    if (!before) return on.point(plot.nearest(place));
    if (!(hasDragged ||= gap(place, start) > LEAST_DRAG)) return;
    pressed.delete(event.pointerId);
    const [other] = pressed.values();
    pressed.set(event.pointerId, place);
    if (other) plot.zoomBy(gap(place, other) / (gap(before, other) || 1), other);
    else if (!plot.lasso) plot.pan(place[0] - before[0], place[1] - before[1]);
    else if (gap(place, plot.lasso.at(-1)) > LEAST_DRAG) plot.lasso.push(place);
    plot.redraw();
  };

  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!pressed.delete(event.pointerId)) return;
    const corners = plot.lasso;
    plot.lasso = null;
    if (event.type === "pointercancel") plot.redraw();
    else if (!hasDragged) on.keep(plot.nearest(placeOf(event)));
    else if (corners) on.select(plot.inside(asRegion(corners)), "in the region");
  };

  canvas.onpointerleave = () => on.point(null);

  // Otherwise the wheel scrolls the page, as the reader expects.
  canvas.addEventListener("wheel", (event) => {
    if (document.activeElement !== canvas && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    plot.zoomBy(Math.exp(-Math.min(Math.max(pixels, -120), 120) / 300), placeOf(event));
  }, { passive: false });

  const keys = {
    arrowleft: () => plot.pan(PAN_STEP, 0),
    arrowright: () => plot.pan(-PAN_STEP, 0),
    arrowup: () => plot.pan(0, PAN_STEP),
    arrowdown: () => plot.pan(0, -PAN_STEP),
    "+": () => plot.zoomBy(ZOOM_STEP),
    "=": () => plot.zoomBy(ZOOM_STEP),
    "-": () => plot.zoomBy(1 / ZOOM_STEP),
    0: () => plot.fit(),
    n: () => on.step(1),
    p: () => on.step(-1),
    enter: () => on.select(plot.inView, "in view"),
    escape: () => on.clear(),
  };
  canvas.onkeydown = (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}

// A stroke that ends far from its start and runs straight is the diagonal of a box.
function asRegion(corners) {
  const [ax, ay] = corners[0], [bx, by] = corners.at(-1), length = Math.hypot(bx - ax, by - ay);
  const offLine = ([x, y]) => Math.abs((bx - ax) * (y - ay) - (by - ay) * (x - ax));
  const isStraight = corners.every((corner) => offLine(corner) < 0.15 * length ** 2);
  return isStraight ? [[ax, ay], [bx, ay], [bx, by], [ax, by]] : corners;
}
