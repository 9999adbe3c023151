
// Ties the controls of explorer.html to the plot and the panels.

const LISTED_AT_ONCE = 50;
const byId = (id) => document.getElementById(id);

class Explorer {
  constructor(rows) {
    Object.assign(this, { rows, plot: new Plot(byId("plot")), help: byId("help"), kept: null });
    this.colourers = rows.columns.filter((column) => column.colours_as);
    const fill = (id, texts, chosen = 0) =>
      byId(id).append(...texts.map((text, i) => new Option(text, i, false, i === chosen)));
    const axes = rows.axes.map((axis) => axis.name.replace(/% of the variance\)$/, "%)"));
    fill("view", rows.tsne ? ["t-SNE", "two axes"] : ["two axes"]);
    fill("across", axes);
    fill("up", axes, 1);
    const first = this.colourers.indexOf(rows.column("cluster", "position", "actual"));
    fill("colour", ["nothing", ...this.colourers.map((column) => column.colours_as)], first + 1);
    byId("view").parentElement.hidden = !rows.tsne;
    byId("explorer").hidden = false;
    this.connect();
    this.showView();
    this.clear();
  }

  connect() {
    const { rows, plot } = this;
    listen(plot, this);
    for (const id of ["view", "across", "up"]) byId(id).onchange = () => this.showView();
    byId("colour").onchange = () => this.showColours();
    byId("query").oninput = ({ target }) => this.search(target.value.trim());
    byId("zoom-in").onclick = () => plot.zoomBy(ZOOM_STEP);
    byId("zoom-out").onclick = () => plot.zoomBy(1 / ZOOM_STEP);
    byId("fit").onclick = () => plot.fit();
    byId("lasso").onclick = ({ target }) => (target.ariaPressed = plot.canvas.classList.toggle("selecting"));
    byId("clear").onclick = () => this.clear();
    byId("more").onclick = () => this.showList(this.nListed + 4 * LISTED_AT_ONCE);
    byId("save").onclick = () => download("rows.csv", rows.csv(this.selection ?? rows.listing));
    for (const [role, words] of [["wrong", rows.column("wrong")?.levels[1]], ["unfamiliar", "unfamiliar"]]) {
      const flagged = rows.flagged(role);
      Object.assign(byId(role), { hidden: !flagged.length, textContent: `${counted(flagged.length)} ${words}` });
      byId(role).onclick = () => this.select((row) => rows.column(role).values[row] > 0, `that are ${words}`);
    }
    overlayConfusion(rows, (test, words) => {
      this.select(test, words);
      this.showRows();
    });
    document.querySelector('header a[href="#map"]')?.addEventListener("click", () => {
      if (!byId("wrong").hidden) byId("wrong").click();
    });
  }

  showView() {
    const { rows, plot } = this, isTsne = rows.tsne && byId("view").value === "0";
    for (const id of ["across", "up"]) byId(id).parentElement.hidden = isTsne;
    const axes = isTsne ? rows.tsne : ["across", "up"].map((id) => rows.axes[byId(id).value]);
    plot.show(...axes.map(numbersOf), isTsne ? null : axes.map((axis) => axis.name));
    this.showColours();
    this.showStatus();
  }

  showColours() {
    const { rows, plot } = this, column = this.colourers[byId("colour").value - 1];
    plot.colouring = colouring(rows, column);
    const showsMistakes = ["actual", "predicted"].includes(column?.role);
    plot.ringed = showsMistakes ? rows.flagged("wrong") : [];
    const isCrowded = column?.levels?.length > rows.colours.length && column.role !== "group";
    plot.names = isCrowded || column?.role === "cluster" ? namesAtMedians(plot, column) : [];
    const entries = legendOf(rows, column, plot.colouring, (test, words) => this.select(test, words));
    const ring = swatch({ colour: INK, marker: "ring" }, 11);
    if (plot.ringed.length) entries.unshift(element("button", { onclick: byId("wrong").onclick }, ring, rows.column("wrong").levels[1]));
    byId("legend").replaceChildren(...entries);
    plot.redraw();
  }

  select(test, words) {
    byId("query").value = "";
    this.setSelection(this.rows.where(test), words);
  }

  search(query) {
    this.setSelection(query ? this.rows.matching(query) : null, `with “${query}”`);
  }

  clear() {
    byId("query").value = "";
    this.setSelection(null, "");
  }

  setSelection(selection, words) {
    const { rows, plot } = this;
    Object.assign(this, { selection, words });
    plot.chosen = selection && new Uint8Array(rows.count);
    plot.isFew = selection?.length <= 1000;
    for (const row of selection ?? []) plot.chosen[row] = 1;
    this.keep(selection?.[0] ?? null);
    this.showStatus();
    this.showList(LISTED_AT_ONCE);
    byId("list").scrollTop = 0;
  }

  showStatus() {
    const { rows, plot, selection } = this, nDrawn = plot.xs.length;
    const sample = `a sample of ${counted(nDrawn)} of ${counted(rows.total)} rows`;
    let text = nDrawn < rows.total ? `This view shows ${sample}.` : `All ${counted(nDrawn)} rows.`;
    if (selection) {
      const nHidden = selection.filter((row) => row >= nDrawn).length;
      text = `${counted(selection.length)} row(s) ${this.words}`;
      if (rows.count < rows.total) text += `, among the map's ${counted(rows.count)} of ${counted(rows.total)}`;
      text += nHidden ? `; ${counted(nHidden)} are not in t-SNE's sample.` : ".";
    }
    byId("status").textContent = text;
    byId("clear").disabled = !selection;
    byId("save").disabled = selection?.length === 0;
  }

  showList(most) {
    const shown = (this.selection ?? []).slice(0, (this.nListed = most));
    byId("list").replaceChildren(...(shown.length ? [listOf(this.rows, shown, this)] : []));
    byId("list").hidden = !shown.length;
    byId("more").hidden = !(this.selection?.length > most);
  }

  showRows() {
    byId("explorer").scrollIntoView();
    this.plot.canvas.focus({ preventScroll: true });
  }

  point(pointedAt) {
    const row = pointedAt ?? this.kept;
    if (row !== this.plot.focus) byId("card").replaceChildren(...(row === null ? [this.help] : cardOf(this.rows, row)));
    this.plot.focus = row;
    this.plot.redraw();
  }

  keep(row) {
    this.kept = row;
    this.point(row);
  }

  visit(row) {
    this.plot.bringIntoView(row);
    this.keep(row);
    this.plot.canvas.scrollIntoView({ block: "nearest" });
  }

  step(by) {
    const among = this.selection ?? this.rows.where(this.plot.inView), at = among.indexOf(this.kept);
    if (among.length) this.visit(among.at(at < 0 ? Math.min(by, 0) : (at + by) % among.length));
  }
}

// The largest classes come first.
function namesAtMedians({ xs, ys }, column) {
  const members = column.levels.map(() => []);
  xs.forEach((_, row) => members[column.values[row]]?.push(row));
  const median = (values, own) => Float64Array.from(own, (row) => values[row]).sort()[own.length >> 1];
  return [...members.entries()]
    .filter(([, own]) => own.length)
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MOST_IN_A_LEGEND)
    .map(([code, own]) => ({ text: column.levels[code].slice(0, 32), x: median(xs, own), y: median(ys, own) }));
}

new Explorer(await readRows(byId("rows").textContent));
const still = document.querySelector(".still");
still.open = false;
addEventListener("beforeprint", () => (still.open = true));
