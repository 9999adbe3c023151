
// A button over each cell of the confusion matrix that has rows. Together they are one tab stop.

function overlayConfusion(rows, select) {
  const figure = document.querySelector("figure[data-classes]");
  if (!figure) return;
  const [left, top, width, height] = JSON.parse(figure.dataset.frame);
  const classes = JSON.parse(figure.dataset.classes), sets = JSON.parse(figure.dataset.sets), n = classes.length;
  const [actual, predicted, set] = ["actual", "predicted", "set"].map((role) => rows.column(role));
  const places = actual.levels.map((level) => classes.indexOf(level));
  const cellOf = (row) => {
    const [down, across] = [actual, predicted].map((column) => places[column.values[row]]);
    return sets.includes(set.values[row]) && down >= 0 && across >= 0 ? down * n + across : null;
  };
  const cells = [...new Set(rows.listing.map(cellOf))].filter((cell) => cell !== null).sort((a, b) => a - b);
  const buttons = cells.map((cell, i) => {
    const down = Math.floor(cell / n), across = cell % n;
    const words = `of the class ${classes[down]}, taken for ${classes[across]}`;
    const button = element("button", { className: "cell", title: `Rows ${words}`, tabIndex: i ? -1 : 0 });
    button.onclick = () => select((row) => cellOf(row) === cell, words);
    const box = { left: left + (width * across) / n, top: top + (height * down) / n, width: width / n, height: height / n };
    for (const [side, share] of Object.entries(box)) button.style[side] = `${100 * share}%`;
    return button;
  });
  figure.append(...buttons);
  figure.before(element("p", { className: "quiet" }, "Choose a cell to see its rows on the map."));
  figure.onkeydown = (event) => {
    const at = buttons.indexOf(event.target), line = Math.floor(cells[at] / n);
    const next = buttons[{
      ArrowRight: at + 1,
      ArrowLeft: at - 1,
      ArrowDown: cells.findIndex((cell) => cell >= (line + 1) * n),
      ArrowUp: cells.findLastIndex((cell) => cell < line * n),
    }[event.key]];
    if (!next) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
}
