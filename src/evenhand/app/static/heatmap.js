// Heat maps that can be sorted, searched and scrolled. Each canvas draws only what is in sight.

import { el, fill, select, textBox } from "./dom.js";

const SIZES = { names: 14, numbers: 32, whole: 1 }; // The least size of a cell, in pixels.
const LARGEST_CELL = 40;
const LEAST_NAMED = 11;
const MOST_HEIGHT = 640;
const MOST_NAME_WIDTH = 120;
const SHADES = 64; // On each side of even.
const FONT = "11px system-ui, sans-serif";
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const ORDERS = [
  ["strength", "Strongest first"],
  ["name", "By name"],
  ["given", "As given"],
];
const ZOOMS = [
  ["names", "Show names"],
  ["numbers", "Show numbers"],
  ["whole", "Show all"],
];

const mean = (numbers) => numbers.reduce((sum, one) => sum + one, 0) / numbers.length;

function cellText(map, value, isShort) {
  if (value === null || value === undefined) return "";
  if (map.isPercent) return isShort ? value.toFixed(0) : `${value.toFixed(1)}%`;
  return String(Number(value.toPrecision(isShort ? 2 : 6)));
}

/** Maps of one game, such as before and after, which share their order and the chosen cell. */
export class HeatMaps {
  constructor(id, { onedit = null, order = null }) {
    Object.assign(this, { id, onedit, maps: [], panes: [], chosen: null });
    this.view = { order, zoom: "names", rows: "", cols: "", byRow: null, byCol: null };
    this.tools = el("div.tools");
    this.body = el("div.maps");
    this.readout = el("div.readout", { ariaLive: "polite" });
    this.element = el("div", { id }, this.tools, this.body, this.readout);
    new ResizeObserver(() => this.draw()).observe(this.tools);
    addEventListener("themechange", () => this.draw());
  }

  /** Return the element, which shows these maps once it is on the page. */
  show(maps) {
    if (maps !== this.maps) queueMicrotask(() => this.setMaps(maps));
    return this.element;
  }

  setMaps(maps) {
    this.maps = maps;
    if (this.panes.length !== maps.length) {
      this.panes = maps.map((_, place) => new Pane(this, `${this.id}-${place}`));
      this.body.replaceChildren(...this.panes.map((pane) => pane.element));
    }
    this.drawTools();
    this.arrange();
  }

  get order() {
    return this.view.order ?? (this.maps[0].isPercent ? "strength" : "given");
  }

  setView(changes) {
    Object.assign(this.view, changes);
    this.arrange();
  }

  drawTools() {
    const search = (side, ariaLabel) =>
      el("input", {
        type: "search",
        id: `${this.id}-${side}`,
        value: this.view[side],
        ariaLabel,
        placeholder: ariaLabel,
        oninput: ({ target }) => this.setView({ [side]: target.value }),
      });
    const sort = (order) => this.setView({ order, byRow: null, byCol: null });
    const [low, , high] = this.maps[0].scale.map((end) => cellText(this.maps[0], end, false));
    fill(
      this.tools,
      search("rows", "Find rows"),
      search("cols", "Find columns"),
      select(ORDERS, this.order, sort, { id: `${this.id}-order`, ariaLabel: "Order" }),
      select(ZOOMS, this.view.zoom, (zoom) => this.setView({ zoom }), {
        id: `${this.id}-zoom`,
        ariaLabel: "Size",
      }),
      el("span.key", {}, `${this.maps[0].meaning}: ${low}`, el("span.ramp"), high),
    );
  }

  /** Sort and filter the names by the first map. */
  arrange() {
    const { rows, cols, cells } = this.maps[0];
    const { byRow, byCol } = this.view;
    const [i, j] = [rows.indexOf(byRow), cols.indexOf(byCol)];
    const ofRows = cells.map((line) => -mean(line));
    const ofCols = cols.map((name, k) => mean(cells.map((line) => line[k])));
    const isShared = rows.length === cols.length && cols.every((name) => rows.includes(name));
    const rowKeys = j >= 0 ? cells.map((line) => -line[j]) : null;
    const colKeys = i >= 0 ? cells[i].map((cell) => -cell) : null;
    const named = (side, pick) => [...new Set(this.maps.flatMap((map) => map[side]))].filter(pick);
    const arranged = (side, ranked, strengths, keys) => {
      const terms = this.view[side]
        .toLowerCase()
        .split(",")
        .map((x) => x.trim())
        .filter(Boolean);
      const isFound = (name) => !terms.length || terms.some((x) => name.toLowerCase().includes(x));
      const names = named(side, isFound);
      if (!keys && this.order === "given") return names;
      if (!keys && this.order === "name") {
        return names.sort(new Intl.Collator([], { numeric: true }).compare);
      }
      const ranks = new Map(ranked.map((name, k) => [name, [(keys ?? strengths)[k], k]]));
      const rank = (name) => ranks.get(name) ?? [Number.MAX_VALUE, 0];
      return names.sort((a, b) => rank(a)[0] - rank(b)[0] || rank(a)[1] - rank(b)[1]);
    };
    this.rows = arranged("rows", rows, ofRows, rowKeys);
    // Mirror matches stay on the diagonal.
    this.cols =
      isShared && !colKeys
        ? arranged("cols", rows, ofRows, null)
        : arranged("cols", cols, ofCols, colKeys);
    this.panes.forEach((pane, place) => pane.setMap(this.maps[place]));
    this.choose(this.chosen);
  }

  choose(cell) {
    const isShown = cell && this.rows.includes(cell.row) && this.cols.includes(cell.col);
    this.chosen = isShown ? cell : null;
    this.drawReadout();
    this.draw();
  }

  describe({ row, col }) {
    const values = this.panes.map((pane) => {
      const text = cellText(pane.map, pane.valueAt(row, col), false);
      return this.panes.length > 1 ? `${pane.map.title} ${text}` : text;
    });
    return `${row} against ${col}: ${values.join(", ")}`;
  }

  drawReadout() {
    const [map] = this.maps;
    const canEdit = this.onedit && map.unit;
    if (!this.chosen) {
      const [height, width] = map.size;
      const isCut = height > map.rows.length || width > map.cols.length;
      const cut = `These are the first ${map.rows.length} × ${map.cols.length} of ${height} × ${width}. `;
      const hint = `Choose a cell to ${canEdit ? "read or edit" : "read"} it, or a name to sort by it.`;
      const isEmpty = !this.rows.length || !this.cols.length;
      return fill(this.readout, isCut && cut, isEmpty ? "No name fits that search." : hint);
    }
    const { row, col } = this.chosen;
    const value = cellText(map, this.panes[0].valueAt(row, col), false);
    const send = (text) => this.onedit({ row, col, text, unit: map.unit });
    const box = canEdit && textBox(value, send, { id: `${this.id}-cell` });
    const editor = box && el("label", {}, "Today it is really ", box);
    fill(this.readout, el("strong", {}, this.describe(this.chosen)), editor, el("span.mark"));
  }

  draw() {
    const room = this.tools.clientWidth;
    if (room) for (const pane of this.panes) pane.draw(room);
  }
}

class Pane {
  constructor(owner, id) {
    this.owner = owner;
    this.title = el("h3");
    this.canvas = el("canvas", {
      onclick: (event) => this.click(event),
      onmousemove: (event) => this.hover(event),
    });
    this.extent = el("div", {}, this.canvas);
    this.box = el(
      "div.scrolls.map",
      {
        id,
        tabIndex: 0,
        role: "application",
        onscroll: () => this.scrolled(),
        onkeydown: (event) => this.key(event),
      },
      this.extent,
    );
    this.element = el("div.pane", {}, this.title, this.box);
  }

  setMap(map) {
    const places = (names) => new Map(names.map((name, place) => [name, place]));
    Object.assign(this, { map, rowPlaces: places(map.rows), colPlaces: places(map.cols) });
    this.marked = new Set(map.marked.map(([i, j]) => `${i} ${j}`));
    this.title.textContent = this.owner.maps.length > 1 ? map.title : "";
    this.box.ariaLabel = `${map.title}: a heat map. The arrow keys read its cells.`;
  }

  valueAt(row, col) {
    return this.map.cells[this.rowPlaces.get(row)]?.[this.colPlaces.get(col)];
  }

  /** Size the cells, so that two maps stand side by side if they can still be read. */
  layOut(room) {
    const { rows, cols, view, panes } = this.owner;
    const pen = this.canvas.getContext("2d");
    pen.font = FONT;
    const widest = (names) => Math.max(0, ...names.map((name) => pen.measureText(name).width));
    const [left, top] = [rows, cols].map((names) => Math.min(widest(names), MOST_NAME_WIDTH) + 10);
    const fitting = (width) => Math.floor((width - left - 18) / Math.max(cols.length, 1));
    const beside = fitting(room / panes.length - 12);
    const least = SIZES[view.zoom];
    let cell = Math.min(Math.max(beside >= least ? beside : fitting(room), least), LARGEST_CELL);
    if (view.zoom === "whole")
      cell = Math.max(1, Math.min(cell, ((MOST_HEIGHT - top) / rows.length) | 0));
    const isNamed = cell >= LEAST_NAMED;
    Object.assign(this, { cell, left: isNamed ? left : 0, top: isNamed ? top : 0 });
    this.extent.style.width = `${Math.ceil(this.left + cell * cols.length)}px`;
    this.extent.style.height = `${Math.ceil(this.top + cell * rows.length)}px`;
    this.box.style.maxHeight = `${MOST_HEIGHT}px`;
  }

  draw(room) {
    if (room) this.layOut(room);
    const { canvas, box, cell, left, top } = this;
    const { rows, cols, chosen } = this.owner;
    const [width, height] = [box.clientWidth, box.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: FONT, textAlign: "center", textBaseline: "middle" });
    const colours = palette(box);
    const inSight = (names, start, scroll, length) =>
      names
        .map((name, place) => [name, start + place * cell - scroll])
        .filter(([, at]) => at > start - cell && at < length);
    const shownRows = inSight(rows, top, box.scrollTop, height);
    const shownCols = inSight(cols, left, box.scrollLeft, width);
    for (const [row, y] of shownRows) {
      for (const [col, x] of shownCols) this.drawCell(pen, colours, row, col, x, y);
    }
    const [y, x] = [
      [shownRows, chosen?.row],
      [shownCols, chosen?.col],
    ].map(([shown, wanted]) => shown.find(([name]) => name === wanted)?.[1]);
    Object.assign(pen, { strokeStyle: css(colours.ink), lineWidth: 2.5 });
    if (x !== undefined && y !== undefined) pen.strokeRect(x, y, cell - 1, cell - 1);
    if (left) this.drawNames(pen, colours, shownRows, shownCols);
  }

  drawCell(pen, colours, row, col, x, y) {
    const value = this.valueAt(row, col);
    if (value === null || value === undefined) return;
    const [low, even, high] = this.map.scale;
    const depth = Math.min(1, (value - even) / ((value < even ? low : high) - even)) || 0;
    const shades = value < even ? colours.weakShades : colours.strongShades;
    const size = this.cell >= LEAST_NAMED ? this.cell - 1 : this.cell;
    pen.fillStyle = shades[Math.round(depth * SHADES)];
    pen.fillRect(x, y, size, size);
    if (
      this.marked.size &&
      this.marked.has(`${this.rowPlaces.get(row)} ${this.colPlaces.get(col)}`)
    ) {
      pen.strokeStyle = css(colours.ink);
      pen.strokeRect(x + 0.5, y + 0.5, size - 1, size - 1);
    }
    if (this.cell < (this.map.isPercent ? 19 : 24)) return;
    pen.fillStyle = css(depth > 0.75 ? colours.paper : colours.ink);
    pen.fillText(cellText(this.map, value, true), x + size / 2, y + size / 2 + 1, size - 2);
  }

  drawNames(pen, colours, shownRows, shownCols) {
    const { left, top, cell } = this;
    const { byRow, byCol } = this.owner.view;
    const write = (name, isKey, x, y, room) => {
      pen.font = isKey ? `bold ${FONT}` : FONT;
      let text = name;
      while (text.length > 2 && pen.measureText(text).width > room + 6)
        text = `${text.slice(0, -2)}…`;
      pen.fillText(text, x, y, room);
    };
    pen.fillStyle = css(colours.paper);
    pen.fillRect(0, 0, left, this.box.clientHeight);
    pen.fillRect(0, 0, this.box.clientWidth, top);
    Object.assign(pen, { fillStyle: css(colours.ink), textAlign: "right" });
    for (const [row, y] of shownRows) {
      if (y + cell / 2 > top) write(row, row === byRow, left - 5, y + cell / 2, left - 8);
    }
    pen.rotate(-Math.PI / 2);
    pen.textAlign = "left";
    for (const [col, x] of shownCols) {
      if (x + cell / 2 > left) write(col, col === byCol, 5 - top, x + cell / 2, top - 8);
    }
  }

  scrolled() {
    for (const { box } of this.owner.panes) box.scrollTo(this.box.scrollLeft, this.box.scrollTop);
    this.draw();
  }

  /** The row and the column under the mouse. Over a name, one of them is undefined. */
  at({ offsetX, offsetY }) {
    const name = (names, offset, start, scroll) =>
      offset < start ? undefined : names[Math.floor((offset - start + scroll) / this.cell)];
    return {
      row: name(this.owner.rows, offsetY, this.top, this.box.scrollTop),
      col: name(this.owner.cols, offsetX, this.left, this.box.scrollLeft),
    };
  }

  click(event) {
    const { row, col } = this.at(event);
    if (row !== undefined && col !== undefined) this.owner.choose({ row, col });
    else this.owner.setView({ byRow: row ?? null, byCol: col ?? null });
  }

  hover(event) {
    const { row, col } = this.at(event);
    const isCell = row !== undefined && col !== undefined;
    this.canvas.title = isCell ? this.owner.describe({ row, col }) : (row ?? col ?? "");
  }

  key(event) {
    const { rows, cols, chosen, readout } = this.owner;
    if (event.key === "Enter") readout.querySelector("input")?.select();
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    const moved = (names, name, step) =>
      chosen ? Math.min(Math.max(names.indexOf(name) + step, 0), names.length - 1) : 0;
    const [down, across] = STEPS[event.key];
    const [i, j] = [moved(rows, chosen?.row, down), moved(cols, chosen?.col, across)];
    const reveal = (scroll, place, room) =>
      Math.min(Math.max(scroll, (place + 1) * this.cell - room), place * this.cell);
    this.box.scrollTo(
      reveal(this.box.scrollLeft, j, this.box.clientWidth - this.left),
      reveal(this.box.scrollTop, i, this.box.clientHeight - this.top),
    );
    this.owner.choose({ row: rows[i], col: cols[j] });
  }
}

/** The style sheet's colours. It registers them, so that they come as rgb(R, G, B). */
function palette(element) {
  const style = getComputedStyle(element);
  const read = (name) =>
    style
      .getPropertyValue(`--${name}`)
      .match(/[\d.]+/g)
      .map(Number);
  const [strong, weak, even, ink, paper] = ["strong", "weak", "even", "ink", "paper"].map(read);
  const shadesTo = (end) =>
    Array.from({ length: SHADES + 1 }, (_, shade) =>
      css(even.map((part, k) => Math.round(part + (shade / SHADES) * (end[k] - part)))),
    );
  return { ink, paper, strongShades: shadesTo(strong), weakShades: shadesTo(weak) };
}

const css = (parts) => `rgb(${parts.join(" ")})`;
