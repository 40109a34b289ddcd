// The timeline and the histograms. Traced text reaches this script only as data, and leaves it only as text.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const MARK_COLOURS = ["#7b2fbf", "#111"];
const GUTTER = 64;
const AXIS = 22;

function element(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function duration(value) {
  if (!data.nanoseconds) return `${Math.round(value)} ticks`;
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(value || 1) / 3)));
  return `${Number((value / 1000 ** power).toPrecision(3))} ${["ns", "\u00b5s", "ms", "s"][power]}`;
}

function timestamp(offset) {
  const time = BigInt(data.start) + BigInt(Math.round(offset));
  if (!data.nanoseconds) return String(time);
  return `${time / 1000000000n}.${String((time % 1000000000n) / 1000n).padStart(6, "0")}`;
}

function addHistogram({ title, bins }) {
  const most = Math.max(...bins);
  if (!most) return;
  const section = element(document.querySelector("main"), "section", { className: "histogram" });
  element(section, "h2", { textContent: title });
  const table = element(section, "table");
  for (let bin = bins.findIndex(Boolean); bin <= bins.findLastIndex(Boolean); bin++) {
    const row = table.insertRow();
    element(row, "td", { className: "n", textContent: `< ${duration(2 ** (bin + 1))}` });
    element(row, "td", { className: "n", textContent: bins[bin] });
    const bar = element(row.insertCell(), "div", { className: bins[bin] ? "bar" : "" });
    bar.style.width = `${(220 * bins[bin]) / most}px`;
  }
}

class Timeline {
  constructor() {
    const section = Object.assign(document.createElement("section"), { id: "timeline" });
    document.getElementById("facts").after(section);
    element(section, "h2", { textContent: "Timeline" });
    this.canvas = element(section, "canvas");
    this.note = element(section, "p", { className: "note" });
    this.help =
      `${data.scheduled ? "Bars: busy time, coloured by task. Grey strip" : "Bars"}: events. Red: lost events. ` +
      "Purple and black: worst wake-ups and interrupts. Scroll to zoom, drag to move, double-click to reset.";
    this.rowHeight = data.cpus.length > 64 ? 4 : data.cpus.length > 12 ? 18 : 44;
    this.cellCount = data.cpus[0].cells.length / 3;
    this.listen();
    this.show(0, this.cellCount);
  }

  listen() {
    const canvas = this.canvas;
    canvas.onwheel = (event) => {
      event.preventDefault();
      const at = this.cellAt(event.offsetX);
      const factor = Math.max(8 / this.span, event.deltaY < 0 ? 0.7 : 1 / 0.7);
      this.show(at - (at - this.from) * factor, this.span * factor);
    };
    canvas.onmousemove = (event) => {
      if (event.buttons) this.show(this.from - (event.movementX * this.span) / this.width, this.span);
      else this.describe(event.offsetX, data.cpus[Math.floor((event.offsetY - AXIS) / this.rowHeight)]);
    };
    canvas.onmouseleave = () => (this.note.textContent = this.help);
    canvas.ondblclick = () => this.show(0, this.cellCount);
    window.onresize = () => this.show(this.from, this.span);
  }

  cellAt(x) {
    return this.from + ((x - GUTTER) * this.span) / this.width;
  }

  // What one column of pixels covers on one CPU.
  column({ cells }, x) {
    const first = Math.min(Math.floor(this.cellAt(x)), this.cellCount - 1);
    const end = Math.min(Math.max(first + 1, Math.floor(this.cellAt(x + 1))), this.cellCount);
    const sum = { first, cells: end - first, events: 0, busy: 0, task: 0, lost: false };
    let busiest = -1;
    for (let i = first; i < end; i++) {
      const [events, busy, task] = [cells[3 * i], cells[3 * i + 1], cells[3 * i + 2]];
      sum.lost ||= events < 0;
      sum.events += events < 0 ? -1 - events : events;
      sum.busy += busy / sum.cells;
      if (task && busy > busiest) [busiest, sum.task] = [busy, task];
    }
    return sum;
  }

  describe(x, row) {
    if (!row || x < GUTTER) return;
    const sum = this.column(row, x);
    const parts = [`${row.name} at ${timestamp(sum.first * data.cellWidth)}`];
    parts.push(`${sum.events} events in ${duration(sum.cells * data.cellWidth)}`);
    if (data.scheduled) parts.push(`${Math.round(sum.busy)}% busy`, data.tasks[sum.task]);
    if (sum.lost) parts.push("events were lost");
    this.note.textContent = parts.filter(Boolean).join(", ");
  }

  show(from, span) {
    const canvas = this.canvas;
    const height = AXIS + data.cpus.length * this.rowHeight;
    const scale = height * devicePixelRatio > 30000 ? 30000 / height : devicePixelRatio;
    this.span = Math.min(span, this.cellCount);
    this.from = Math.max(0, Math.min(from, this.cellCount - this.span));
    this.width = canvas.clientWidth - GUTTER;
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * scale;
    canvas.height = height * scale;
    canvas.dataset.from = timestamp(this.from * data.cellWidth);
    canvas.dataset.to = timestamp((this.from + this.span) * data.cellWidth);
    this.note.textContent = this.help;

    const context = canvas.getContext("2d");
    context.scale(scale, scale);
    context.font = "12px system-ui, sans-serif";
    this.drawAxis(context, height);
    const rows = data.cpus.map((row) => Array.from({ length: this.width }, (_, x) => this.column(row, GUTTER + x)));
    const peak = rows.flat().reduce((most, sum) => Math.max(most, sum.events / sum.cells), 1);
    rows.forEach((columns, index) => this.drawRow(context, index, columns, peak));
  }

  drawAxis(context, height) {
    for (let x = GUTTER; x < GUTTER + this.width - 130; x += 160) {
      context.fillStyle = "#e3e6ec";
      context.fillRect(x, 0, 1, height);
      context.fillStyle = "#5b6575";
      context.fillText(timestamp(this.cellAt(x) * data.cellWidth), x + 4, 13);
    }
  }

  drawRow(context, index, columns, peak) {
    const { cpu } = data.cpus[index];
    const top = AXIS + index * this.rowHeight;
    const height = this.rowHeight * 0.88;
    const strip = data.scheduled ? height * 0.2 : 0;
    const bar = (x, share) => context.fillRect(x, top + (height - strip) * (1 - share), 1, (height - strip) * share);

    context.fillStyle = "#1c2330";
    if (index % Math.ceil(14 / this.rowHeight) === 0) context.fillText(data.cpus[index].name, 0, top + height / 2 + 4);
    columns.forEach((sum, column) => {
      const x = GUTTER + column;
      const density = Math.sqrt(sum.events / sum.cells / peak);
      context.fillStyle = data.scheduled ? `hsl(${30 + ((sum.task * 133) % 215)},55%,${48 + (sum.task % 3) * 8}%)` : "#3b76d1";
      bar(x, data.scheduled ? sum.busy / 100 : density);
      context.fillStyle = `rgba(28,35,48,${density})`;
      context.fillRect(x, top + height - strip, 1, strip);
      context.fillStyle = "#e01b24";
      if (sum.lost) context.fillRect(x - 1, top, 2, height);
    });
    data.durations.forEach(({ worst }, kind) => {
      const pixels = this.width / this.span / data.cellWidth;
      context.fillStyle = MARK_COLOURS[kind];
      for (const incident of worst.filter((each) => each.cpu === cpu)) {
        const x = GUTTER + (incident.start - this.from * data.cellWidth) * pixels;
        const end = x + Math.max(3, incident.duration * pixels);
        if (end > GUTTER) context.fillRect(Math.max(x, GUTTER), top + 4 * kind, end - Math.max(x, GUTTER), 4);
      }
    });
  }
}

if (data.cpus.length) new Timeline();
data.durations.forEach(addHistogram);
