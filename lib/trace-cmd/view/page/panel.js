// The tables and lists below the timeline. Traced text only ever becomes a text node.
"use strict";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} tag @param {Record<string, unknown>} properties @param {(Node | string)[]} children */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/**
 * A heading that starts with > has its column aligned to the right.
 * @param {string[]} headings @param {(Node | string)[]} cells
 */
function tableRow(headings, cells, tag = "td") {
  return element("tr", {}, ...cells.map((cell, i) => element(tag, { className: headings[i].startsWith(">") ? "number" : "" }, cell)));
}

/** @param {string[]} headings */
const headingRow = (headings) => tableRow(headings, headings.map((heading) => heading.replace(/^>/, "")), "th");

/**
 * A time is a link to its moment, which lasts as long as the duration before it in the row.
 * @param {Trace} trace @param {Sheet} sheet
 */
function sheetView(trace, { title, headings, cells }) {
  const table = element("table", {}, ...(title ? [headingRow(headings)] : []));
  /** @type {(cell: string, column: number, row: string[]) => Node | string} */
  const link = (cell, column, row) => {
    const time = /\bat$/.test(headings[column]) ? trace.parseTime(cell) : NaN, length = trace.parseDuration(row[column - 1] ?? "") || 1e6;
    return Number.isNaN(time) ? cell : element("a", { href: `#from=${Math.floor(time - length / 4)}&to=${Math.ceil(time + length * 1.25)}&cursor=${time}&tab=events` }, cell);
  };
  for (let i = 0; i < cells.length; i += headings.length) table.append(tableRow(headings, cells.slice(i, i + headings.length).map(link)));
  return element("div", {}, element("h2", {}, title), table);
}

/** @param {Trace} trace @param {Ranking} ranking @param {(incident: Ranking["worst"][0]) => string} address */
function rankingView(trace, ranking, address) {
  const headings = [">took", "at", ">CPU", "task", ""];
  const file = trace.about.machines.length > 1 ? ` in ${trace.fileName(ranking.machine)}` : "";
  const rows = ranking.worst.map((incident) => {
    const [start, length, cpu, task, key] = incident;
    const link = element("a", { href: address(incident) }, trace.duration(length));
    return Object.assign(tableRow(headings, [link, trace.time(start, 1000), String(cpu), trace.taskName(task), key]), {
      className: "link",
      onclick: (/** @type {Event} */ event) => void (event.target !== link && link.click()),
    });
  });
  return element("div", { title: ranking.meaning },
    element("h2", {}, `${ranking.kind}${file} `, element("small", {}, trace.isPart ? "" : `${ranking.count.toLocaleString("en")}, mean ${trace.duration(ranking.mean)}`)),
    element("table", {}, headingRow(headings), ...rows));
}

/** @param {Trace} trace @param {Part[]} parts @param {number} whole @returns {HTMLElement} */
function partsView(trace, parts, whole) {
  return element("ul", { className: "chain" }, ...parts.filter((part, i) => !i || part.ns >= whole / 100).map((part) => {
    const bar = element("i");
    bar.style.width = `${Math.max((120 * part.ns) / whole, 2)}px`;
    bar.style.background = `var(--${COLOR_OF_STATE[part.state] ?? part.state})`;
    return element("li", {}, bar, `${trace.duration(part.ns)} ${part.text}`,
      part.stack && part.ns >= whole / 5 ? element("pre", {}, part.stack.slice(0, 12).join("\n")) : "",
      part.parts ? partsView(trace, part.parts, whole) : "");
  }));
}

/** @param {Trace} trace @param {Delay} delay */
function delayView(trace, delay) {
  return element("div", { id: "why" }, element("div", { className: "headline" }, delay.headline),
    delay.findings.length ? element("div", {}, `Found: ${delay.findings.join(", ")}.`) : "", partsView(trace, delay.parts, delay.end - delay.start));
}

/**
 * The large parts of a delay, and the tasks and CPUs that they involve.
 * @param {Trace} trace @param {Task} task @param {Delay} delay
 */
function chainOf(trace, task, delay) {
  /** @type {Link[]} */
  const links = [];
  const tasks = new Set([task.id]), cpus = new Set();
  /** @param {Task} subject @param {Part[]} parts */
  const follow = (subject, parts) => parts.filter((part) => part.ns >= (delay.end - delay.start) / 20).forEach((part) => {
    const machine = part.by?.file ? trace.about.machines.findIndex((each) => each.file === part.by?.file) : subject.machine;
    const by = part.by?.pid ? trace.findTask(machine, part.by.pid, part.by.task) : undefined;
    const wakes = part.state === "sleeping" || part.state === "blocked";
    const cpu = part.cpu === undefined || wakes ? undefined : laneKey(Kind.cpu, machine, part.cpu);
    if (by) tasks.add(by.id);
    if (cpu !== undefined) cpus.add(cpu);
    links.push({ task: subject.id, start: part.longest_at, end: part.longest_at + part.longest, state: part.state, waker: wakes ? by?.id : undefined, cpu });
    if (by && !wakes) links.push({ task: by.id, start: part.longest_at, end: part.longest_at + part.longest, state: "running" });
    follow(by ?? subject, part.parts ?? []);
  });
  follow(task, delay.parts);
  return { links, tasks: [...tasks], cpus: [...cpus] };
}

/** @param {[string, string][]} facts */
function factsView(facts) {
  return element("table", {}, ...facts.filter(([, value]) => value).map(([name, value]) => element("tr", {}, element("th", {}, name), element("td", {}, value))));
}

/** @param {unknown} error */
const problemView = (error) => element("p", { className: "faint" }, error instanceof Error ? error.message : String(error));
