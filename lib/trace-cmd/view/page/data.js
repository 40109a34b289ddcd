// Where the page's data comes from: the server, or the page itself. Times count from the first event.
"use strict";

/**
 * @typedef {{id: number, pid: number, tgid: number, machine: number, run: number, kinds: number, depth: number, first: number, last: number, name: string, process: number}} Task
 * @typedef {{start: number, end: number, busy: number, peak: number, label: string, task: number, state: number, count: number}} Slice
 * @typedef {Map<number, Slice[]>} Lanes
 * @typedef {{file: string, kernel: string, guest: string, host: number, cpus: number[][]}} Machine
 * @typedef {{machine: number, count: number, mean: number, kind: string, meaning: string, worst: [number, number, number, number, string][]}} Ranking
 * @typedef {{origin: string, span: number, reached: number, whole: boolean, nanoseconds: boolean, damage: string, alignment: string,
 *   machines: Machine[], counters: [number, string][], tasks: [number, number, number, number, number, number, number, number, number, string][],
 *   tasksLeftOut: number, rankings: Ranking[]}} About
 * @typedef {{lanes: Record<string, number[]>, labels: Record<string, string>}} PackedLanes
 * @typedef {[number, number, number, number, string, number?]} Line time, machine, CPU, task, text, and 1 for a stack
 * @typedef {{events: Line[], resume: number | null}} Lines
 * @typedef {{from: number, count: number, backwards?: boolean, filter?: string, cpu?: string, pid?: string, search?: string}} LineQuery
 * @typedef {{title: string, headings: string[], cells: string[]}} Sheet
 * @typedef {{state: string, ns: number, text: string, longest: number, longest_at: number, cpu?: number, stack?: string[],
 *   by?: {pid?: number, task?: string, file?: string}, parts?: Part[]}} Part
 * @typedef {{pid: number, start: number, end: number, headline: string, findings: string[], parts: Part[]}} Delay
 * @typedef {{from: number, to: number, cell: number, window: PackedLanes, list: Lines, whyKey?: string, why?: string}} Piece
 */

// As in view/tile.h.
const Kind = { cpu: 0, events: 1, losses: 2, interrupts: 3, states: 4, syscalls: 5, calls: 6, markers: 7, vcpu: 8, counter: 9, taskEvents: 10 };

/** @type {(kind: number, machine: number, id: number, depth?: number) => number} */
const laneKey = (kind, machine, id, depth = 0) => kind * 2 ** 48 + machine * 2 ** 40 + depth * 2 ** 32 + id;
/** @type {(key: number) => number} */
const kindOf = (key) => Math.floor(key / 2 ** 48);
/** @type {(key: number) => number} */
const machineOf = (key) => Math.floor(key / 2 ** 40) % 256;
/** @type {(kinds: number, kind: number) => boolean} */
const has = (kinds, kind) => ((kinds >> kind) & 1) === 1;

/**
 * LIST is as "0,2-3". An empty one has everything.
 * @param {number | undefined} number
 */
const isAmong = (number = -1, list = "") => !list || list.split(",").map((range) => range.split("-").map(Number)).some(([low, high = low]) => number >= low && number <= high);

/** @param {PackedLanes} packed @returns {Lanes} */
function unpackLanes(packed) {
  const lanes = new Map();
  for (const [key, numbers] of Object.entries(packed.lanes)) {
    const slices = [];
    for (let i = 0, start = 0; i < numbers.length; i += 8) {
      const [step, length, busy, peak, label, task, state, count] = numbers.slice(i, i + 8);
      start += step;
      slices.push({ start, end: start + length, busy, peak, label: packed.labels[label], task, state, count });
    }
    lanes.set(Number(key), slices);
  }
  return lanes;
}

/**
 * explain's times can have more digits than a number holds.
 * @param {string} json @param {string} origin @returns {Delay}
 */
function parseDelay(json, origin) {
  return JSON.parse(json.replace(/([{,]"(?:start|end|longest_at)":)(\d+)/g, (_, name, time) => name + (BigInt(time) - BigInt(origin))))[0];
}

class ServerSource {
  constructor() {
    this.offline = false;
  }

  /** @param {string} name @param {Record<string, string | number | boolean | undefined>} values */
  address(name, values) {
    const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== "" && value !== false);
    return `${name}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
  }

  /** @param {string} name @param {Record<string, string | number | boolean | undefined>} values */
  async get(name, values = {}) {
    const response = await fetch(this.address(name, values)).catch(() => {
      throw new Error("trace-cmd view is no longer running.");
    });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  /** @returns {Promise<About>} */
  async about() {
    return (await this.get("about")).json();
  }

  /** @param {number} from @param {number} to @param {number} width @param {number[]} keys */
  async lanes(from, to, width, keys) {
    return unpackLanes(await (await this.get("window", { from, to, width, lanes: keys.join() })).json());
  }

  /** @param {LineQuery} query @returns {Promise<Lines>} */
  async lines(query) {
    return (await this.get("events", query)).json();
  }

  /** @param {number} task @param {number} from @param {number} to */
  async why(task, from, to) {
    return (await this.get("why", { task, from, to })).text();
  }

  /** @param {number} from @param {number} to @returns {Promise<Sheet[]>} */
  async sheets(from, to) {
    return (await this.get("summary", { from, to })).json();
  }
}

class PageSource extends ServerSource {
  /** @param {{about: About, sheets: Sheet[], pieces: Piece[]}} data */
  constructor(data) {
    super();
    this.offline = true;
    this.data = data;
    this.unpacked = data.pieces.map((piece) => unpackLanes(piece.window));
    this.pids = new Map(data.about.tasks.map(([id, pid]) => [id, pid]));
    /** @type {Line[]} */
    this.all = [];
    // Each piece has every event of a stretch of time, so where they overlap either will do.
    for (const { events } of data.pieces.map((piece) => piece.list).filter((list) => list.events.length))
      this.all = [...this.all.filter(([time]) => time < events[0][0]), ...events, ...this.all.filter(([time]) => time > events[events.length - 1][0])];
  }

  async about() {
    return this.data.about;
  }

  /**
   * An incident's slices take the place of the coarse ones there.
   * @param {number} from @param {number} to @param {number} _width @param {number[]} keys
   */
  async lanes(from, to, _width, keys) {
    const [whole, ...incidents] = this.data.pieces;
    const index = incidents.findIndex((piece) => piece.cell < whole.cell && piece.from < to && piece.to > from);
    const fine = incidents[index];
    return new Map(keys.map((key) => {
      const coarse = this.unpacked[0].get(key) ?? [];
      if (!fine) return [key, coarse];
      /** @type {(slice: Slice, start: number, end: number) => Slice} */
      const cut = (slice, start, end) => (slice.count > 1 ? { ...slice, start, end, busy: (slice.busy * (end - start)) / Math.max(slice.end - slice.start, 1) } : slice);
      const before = coarse.filter((slice) => slice.start < fine.from).map((slice) => cut(slice, slice.start, Math.min(slice.end, fine.from)));
      const after = coarse.filter((slice) => slice.end > fine.to).map((slice) => cut(slice, Math.max(slice.start, fine.to), slice.end));
      return [key, [...before, ...after, ...(this.unpacked[index + 1].get(key) ?? [])]];
    }));
  }

  /** @param {LineQuery} query */
  async lines(query) {
    const text = (query.search ?? "").toLowerCase();
    const found = this.all.filter(([time, , cpu, task, line]) => (query.backwards ? time < query.from : time >= query.from) &&
      isAmong(cpu, query.cpu) && isAmong(this.pids.get(task), query.pid) && line.toLowerCase().includes(text));
    const first = found.at(-query.count)?.[0];
    if (query.backwards) return { events: found.filter(([time]) => time >= (first ?? -Infinity)), resume: first ?? null };
    const end = found.findIndex(([time], i) => i >= query.count && time > found[i - 1][0]);
    return end < 0 ? { events: found, resume: null } : { events: found.slice(0, end), resume: found[end][0] };
  }

  /** @param {number} task @param {number} from @param {number} to */
  async why(task, from, to) {
    const why = this.data.pieces.find((piece) => piece.whyKey === `${task},${from},${to}`)?.why;
    if (!why) throw new Error("A saved page explains only the worst incidents. trace-cmd view explains any.");
    return why;
  }

  /** @returns {Promise<Sheet[]>} */
  async sheets() {
    throw new Error("A saved page has tables only for its whole span. trace-cmd view makes them for any.");
  }
}

/** The trace as a whole, and how its times and tasks are spelled. */
class Trace {
  /** @param {About} about @param {boolean} isPart whether it is a saved page of less than the whole */
  constructor(about, isPart = false) {
    this.about = about;
    this.isPart = isPart;
    about.machines.forEach((machine, index) => (machine.guest ||= machine.host < 0 ? "" : this.fileName(index)));
    /** @type {Map<number, Task>} */
    this.tasks = new Map(about.tasks.map(([id, pid, tgid, machine, run, kinds, depth, first, last, name]) => [id, { id, pid, tgid, machine, run, kinds, depth, first, last, name, process: id }]));
    // A pid can be used again, so a process goes by the id of its first task, and each leader after its first begins another.
    /** @type {Map<string, {id: number, hasLeader: boolean}>} */
    const processes = new Map();
    for (const task of [...this.tasks.values()].filter((each) => each.tgid).sort((a, b) => a.id - b.id)) {
      const key = `${task.machine} ${task.tgid}`, leads = task.pid === task.tgid, known = processes.get(key);
      const process = known && !(leads && known.hasLeader) ? known : { id: task.id, hasLeader: false };
      process.hasLeader ||= leads;
      task.process = process.id;
      processes.set(key, process);
    }
    // A host and its guests are seldom traced for just as long.
    this.lengths = about.machines.map((_, machine) => {
      const own = [...this.tasks.values()].filter((task) => task.machine === machine && task.kinds);
      return about.machines.length === 1 ? about.reached : own.reduce((last, task) => Math.max(last, task.last), 0) - own.reduce((first, task) => Math.min(first, task.first), about.reached);
    });
  }

  /**
   * With all its digits, unless STEP says that fewer will do.
   * @param {number} time
   */
  time(time, step = 1) {
    const ticks = BigInt(this.about.origin) + BigInt(Math.round(time));
    if (!this.about.nanoseconds) return String(ticks);
    const places = Math.max(0, 9 - Math.floor(Math.log10(step) + 1e-9));
    const digits = String(ticks + 10n ** BigInt(9 - places) / 2n).padStart(10, "0");
    return digits.slice(0, -9) + (places ? `.${digits.slice(-9).slice(0, places)}` : "");
  }

  /**
   * Of a time as report prints it; NaN for any other text.
   * @param {string} text
   */
  parseTime(text) {
    const [, whole, fraction = ""] = /^(\d+)(?:\.(\d{1,9}))?$/.exec(text) ?? [];
    return whole ? Number(BigInt(this.about.nanoseconds ? whole + fraction.padEnd(9, "0") : whole) - BigInt(this.about.origin)) : NaN;
  }

  /** @param {string} text */
  parseDuration(text) {
    const [number, unit] = text.split(" ");
    return Number(number) * ({ ticks: 1, us: 1e3, ms: 1e6, s: 1e9 }[unit] ?? NaN);
  }

  /** @param {number} length */
  duration(length) {
    if (!this.about.nanoseconds) return `${Math.round(length)} ticks`;
    if (length < 1000) return `${Math.round(length)} ns`;
    const unit = Math.min(3, Math.floor(Math.log10(length) / 3));
    return `${(length / 1000 ** unit).toFixed(3)} ${["", "µs", "ms", "s"][unit]}`;
  }

  /**
   * NAME is the one that it had then, if that is known.
   * @param {number} id
   */
  taskName(id, name = "") {
    const task = this.tasks.get(id);
    return task ? `${name || task.name}-${task.pid}` : name;
  }

  /** @param {number} machine */
  fileName(machine) {
    return this.about.machines[machine].file.replace(/.*\//, "");
  }

  /**
   * Of the tasks that had this pid, the one with that name, or else the last.
   * @param {number} machine @param {number} pid
   */
  findTask(machine, pid, name = "") {
    const all = [...this.tasks.values()].filter((task) => task.machine === machine && task.pid === pid);
    return all.find((task) => task.name === name) ?? all.pop();
  }
}
