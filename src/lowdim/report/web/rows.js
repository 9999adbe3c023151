// The map's rows, as lowdim.report.explorer packed them. A row is its place in each column.

const FORMULA = /^(\s*([=@]|[-+](?![\d.]*$))|[\t\r])/; // as in lowdim.report.tables

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

function numbersOf({ low, high, codes }) {
  const steps = new Uint16Array(bytesOf(codes).buffer);
  return Float64Array.from(steps, (step) => low + (step / 65535) * (high - low));
}

async function readRows(packed) {
  const stream = new Blob([bytesOf(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const rows = new Rows(await new Response(stream).json());
  if (rows.pictures) {
    rows.sheet = Object.assign(new Image(), { src: rows.pictures.source });
    await new Promise((onload, onerror) => Object.assign(rows.sheet, { onload, onerror }));
  }
  return rows;
}

class Rows {
  constructor(content) {
    Object.assign(this, content);
    this.count = this.listing.length;
    this.spectra &&= { ...this.spectra, values: numbersOf(this.spectra) };
  }

  column(...roles) {
    return roles.map((role) => this.columns.find((column) => column.role === role)).find(Boolean);
  }

  cell(column, row) {
    const value = column.values[row];
    return value === null ? "" : column.levels ? column.levels[value] : value;
  }

  name(row) {
    return this.cell(this.columns[0], row);
  }

  // In the order of a list, which has the worst mistakes first.
  where(test) {
    return this.listing.filter(test);
  }

  flagged(role) {
    const values = this.column(role)?.values;
    return values ? this.where((row) => values[row] > 0) : [];
  }

  // Those with every word of the query. A row of just that name comes first.
  matching(query) {
    const plain = (text) => text.normalize("NFKC").toLowerCase(), wanted = plain(query);
    const parts = wanted.split(/\s+/);
    const texts = this.columns.filter(({ role, levels }) => ["name", "text"].includes(role) || (role === "value" && levels));
    this.words ??= Array.from(this.listing, (_, row) =>
      plain(texts.map((column) => this.cell(column, row)).join("\n")));
    const isNamed = (row) => `${this.words[row]}\n`.startsWith(`${wanted}\n`);
    const found = this.where((row) => parts.every((part) => this.words[row].includes(part)));
    return [...found.filter(isNamed), ...found.filter((row) => !isNamed(row))];
  }

  spectrum(row) {
    const length = this.spectra.values.length / this.count;
    return this.spectra.values.subarray(row * length, (row + 1) * length);
  }

  csv(chosen) {
    const quoted = (value) => {
      if (typeof value !== "string") return value;
      const text = FORMULA.test(value) ? `'${value}` : value;
      return /[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    };
    const line = (cellOf) => this.columns.map((column) => quoted(cellOf(column))).join(",") + "\n";
    return line((column) => column.name) + chosen.map((row) => line((c) => this.cell(c, row))).join("");
  }
}
