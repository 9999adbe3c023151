
// The canvas: points, a window onto them, and what is drawn over them.

const MARGIN = 0.05, MOST_ZOOM = 2000, REACH = 14; // of the pointer, in pixels
const STRENGTH = 0.9, OPAQUE = 0xff << 24;

class Plot {
  constructor(canvas) {
    Object.assign(this, { canvas, pen: canvas.getContext("2d"), stamps: new Map() });
    Object.assign(this, { chosen: null, ringed: [], names: [], focus: null, lasso: null });
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  // There may be fewer points than rows. `titles` name the axes, if they have a scale.
  show(xs, ys, titles) {
    Object.assign(this, { xs, ys, titles });
    this.fit();
  }

  fit() {
    const padded = ([low, high]) => {
      const reach = high - low || 1;
      return { middle: (low + high) / 2, span: reach * (1 + (this.titles ? 3.6 : 2) * MARGIN) };
    };
    [this.x, this.y, this.zoom] = [padded(extent(this.xs)), padded(extent(this.ys)), 1];
    this.redraw();
  }

  // Places on the canvas are in CSS pixels.
  get scales() {
    const { clientWidth: width, clientHeight: height } = this.canvas, { x, y, zoom } = this;
    const across = (width * zoom) / x.span, down = (-height * zoom) / y.span;
    return { width, height, across, down, left: width / 2 - x.middle * across, top: height / 2 - y.middle * down };
  }

  placeOf(row, { across, down, left, top } = this.scales) {
    return [left + this.xs[row] * across, top + this.ys[row] * down];
  }

  pan(right, downward) {
    const { across, down } = this.scales;
    this.x.middle -= right / across;
    this.y.middle -= downward / down;
    this.redraw();
  }

  zoomBy(factor, [x, y] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const { width, height } = this.scales;
    this.pan(width / 2 - x, height / 2 - y);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.5), MOST_ZOOM);
    this.pan(x - width / 2, y - height / 2);
  }

  // A test of rows, by where they are.
  lying(test) {
    const scales = this.scales;
    return (row) => row < this.xs.length && test(...this.placeOf(row, scales));
  }

  get inView() {
    const { width, height } = this.scales;
    return this.lying((x, y) => x >= 0 && x <= width && y >= 0 && y <= height);
  }

  inside(corners) {
    return this.lying((x, y) => corners.reduce((isInside, [ax, ay], i) => {
      const [bx, by] = corners.at(i - 1);
      return isInside !== (ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay));
    }, false));
  }

  // Of two that are about as near, one that is selected.
  nearest([x, y]) {
    const { across, down, left, top } = this.scales;
    let best = null, least = REACH ** 2;
    for (let row = 0; row < this.xs.length; row++) {
      let square = (left + this.xs[row] * across - x) ** 2 + (top + this.ys[row] * down - y) ** 2;
      if (this.chosen && !this.chosen[row]) square = 4 * square + 16;
      if (square < least) [best, least] = [row, square];
    }
    return best;
  }

  bringIntoView(row) {
    if (row >= this.xs.length || this.inView(row)) return;
    [this.x.middle, this.y.middle] = [this.xs[row], this.ys[row]];
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.xs && this.canvas.clientWidth) this.draw();
    });
  }

  draw() {
    const { canvas, pen } = this, scales = this.scales, density = Math.min(devicePixelRatio, 2);
    const [width, height] = [scales.width, scales.height].map((side) => Math.round(side * density));
    if (this.image?.width !== width || this.image.height !== height) {
      this.image = new ImageData((canvas.width = width), (canvas.height = height));
    }
    this.image.data.fill(255);
    const room = Math.sqrt((scales.width * scales.height * this.zoom) / this.xs.length);
    const radius = Math.round(4 * Math.min(Math.max(room / 4, 1.1), 5)) / 4;
    this.drawPoints(scales, density, radius);
    pen.putImageData(this.image, 0, 0);
    pen.setTransform(density, 0, 0, density, 0, 0);
    Object.assign(pen, { font: "12px system-ui", textBaseline: "middle", lineJoin: "round" });
    if (this.titles) this.drawAxes(scales);
    this.drawNames(scales);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 2 });
    pen.beginPath();
    if (this.focus !== null && this.focus < this.xs.length) pen.arc(...this.placeOf(this.focus), radius + 6, 0, 7);
    pen.stroke();
    pen.beginPath();
    for (const corner of this.lasso ? asRegion(this.lasso) : []) pen.lineTo(...corner);
    pen.closePath();
    pen.stroke();
  }

  // Straight into the pixels: the canvas's own shapes are too slow for 50,000.
  drawPoints({ across, down, left, top }, density, radius) {
    const { xs, ys, chosen, colouring: { looks, of } } = this, { width, height } = this.image;
    const pixels = new Int32Array(this.image.data.buffer);
    // Red and blue share one multiplication, and a cover runs to 256.
    const put = (row, { steps, covers, reach }, { redAndBlue, green }) => {
      const x = Math.round((left + xs[row] * across) * density), y = Math.round((top + ys[row] * down) * density);
      if (!(x >= reach && y >= reach && x < width - reach && y < height - reach)) return;
      for (let i = 0, centre = y * width + x; i < steps.length; i++) {
        const at = centre + steps[i], old = pixels[at], cover = covers[i], rest = 256 - cover;
        const outer = (Math.imul(old & 0xff00ff, rest) + Math.imul(redAndBlue, cover)) >>> 8;
        pixels[at] = OPAQUE | (outer & 0xff00ff) | ((((old & 0xff00) * rest + green * cover) >>> 8) & 0xff00);
      }
    };
    const channels = (hex) => {
      const [red, green, blue] = [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16));
      return { redAndBlue: red | (blue << 16), green: green << 8 };
    };
    const inks = looks.map((look) => channels(look.colour)), faded = channels(FAINT), ink = channels(INK);
    const stampsAt = (size) => looks.map((look) => this.stamp(look.marker, size * density));
    const usual = stampsAt(radius), bold = stampsAt(Math.max(1.2 * radius, 2.5));
    const isMute = (row) => (chosen ? !chosen[row] : looks[of[row]] === NO_VALUE);
    const isLoud = (row) => (chosen ? this.isFew : looks[of[row]].isLoud);
    // Backwards, so that the first rows, which are the most telling, lie on top.
    for (let row = xs.length - 1; row >= 0; row--) {
      if (isMute(row)) put(row, usual[of[row]], chosen ? faded : inks[of[row]]);
    }
    for (let row = xs.length - 1; row >= 0; row--) {
      if (!isMute(row)) put(row, (isLoud(row) ? bold : usual)[of[row]], inks[of[row]]);
    }
    const ring = this.stamp("ring", (1.5 * radius + 1.5) * density);
    for (const row of this.ringed) if (!isMute(row)) put(row, ring, ink);
  }

  // The pixels that a marker covers, as steps from its centre in the image.
  stamp(marker, radius) {
    const key = [marker, radius, this.image.width].join();
    if (!this.stamps.has(key)) {
      const canvas = swatch({ colour: INK, marker }, radius), side = canvas.width, reach = (side - 1) / 2;
      const { data } = canvas.getContext("2d").getImageData(0, 0, side, side);
      const covered = [...Array(side * side).keys()].filter((i) => data[4 * i + 3] > 12);
      const stepOf = (i) => (Math.floor(i / side) - reach) * this.image.width + (i % side) - reach;
      const covers = Int32Array.from(covered, (i) => STRENGTH * data[4 * i + 3]);
      this.stamps.set(key, { steps: Int32Array.from(covered, stepOf), covers, reach });
    }
    return this.stamps.get(key);
  }

  drawAxes({ width, height, across, down, left, top }) {
    for (const tick of ticks(-left / across, (width - left) / across, width / 90)) {
      const x = left + tick * across;
      if (x > 40) this.write(String(tick), x, height - 26, "center", QUIET);
    }
    for (const tick of ticks((height - top) / down, -top / down, height / 70)) {
      const y = top + tick * down;
      if (y > 28 && y < height - 40) this.write(String(tick), 5, y, "left", QUIET);
    }
    this.write(`${this.titles[0]} →`, width - 6, height - 10, "right", INK);
    this.write(`↑ ${this.titles[1]}`, 5, 12, "left", INK);
  }

  // No name covers another, so zooming in shows more of them.
  drawNames({ width, across, down, left, top }) {
    const taken = [];
    for (const name of this.chosen ? [] : this.names) {
      const middle = left + name.x * across, y = top + name.y * down - 12;
      const half = this.pen.measureText(name.text).width / 2 + 2, x = Math.min(Math.max(middle, half), width - half);
      if (middle < 0 || middle > width) continue;
      if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 14)) continue;
      taken.push({ x, y, half });
      this.write(name.text, x, y, "center", INK);
    }
  }

  write(text, x, y, textAlign, fillStyle) {
    Object.assign(this.pen, { textAlign, fillStyle, strokeStyle: "#ffffffe0", lineWidth: 3.5 });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }
}

function ticks(low, high, most) {
  const rough = (high - low) / most, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough);
  const first = Math.ceil(low / step), length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}
