// The lanes: which rows there are, how they are drawn, and what lies under the mouse.
"use strict";

/**
 * @typedef {{key: number, top: number, height: number, thin?: boolean}} Strip a lane's place in its row
 * @typedef {{label: string, note?: string, indent: number, height: number, strips: Strip[], y: number, heading?: boolean, toggle?: string, open?: boolean, task?: number, cpu?: number}} Row
 * @typedef {{tasks: number[], cpus: number[]}} Pinned ids, and keys of lanes, that are shown at the top
 * @typedef {{key: number, slice: Slice}} Choice
 * @typedef {{task: number, start: number, end: number, state: string, waker?: number, cpu?: number}} Link a step of a chain of causes
 */

const LABEL_WIDTH = 210, RULER_HEIGHT = 24, ROW_HEIGHT = 18;
// Of more CPUs than fit on a screen, each band has a row, with a line for each.
const MOST_CPU_ROWS = 32, CPUS_PER_BAND = 16, THREADS_SHOWN = 8;
// The lines of a band are many, so their cells are wider.
const THIN_PIXELS = 6;
const TASK_STATES = ["unknown", "running", "runnable", "sleeping", "blocked"];
const VCPU_STATES = ["unknown", "guest", "exit", "monitor", "polling", "halted", "stolen"];
/** @type {Record<string, string>} */
const COLOR_OF_STATE = { guest: "running", halted: "sleeping", interrupted: "exit" };

/** @param {number} key */
const isTicks = (key) => kindOf(key) === Kind.events || kindOf(key) === Kind.taskEvents;

class Layout {
  /** @param {Trace} trace @param {Set<string>} toggled rows that are the other way round from their default */
  constructor(trace, toggled) {
    this.trace = trace;
    this.toggled = toggled;
    /** @type {Row[]} */
    this.rows = [];
    this.height = 0;
  }

  /** @param {string} label @param {number} indent @param {number[]} keys @param {Partial<Row>} more */
  add(label, indent, keys, more = {}) {
    const height = more.height ?? ROW_HEIGHT;
    this.rows.push({ label, indent, height, y: this.height, strips: keys.map((key) => ({ key, top: 1, height: height - 2 })), ...more });
    this.height += height;
  }

  /**
   * Gives whether it is open.
   * @param {string} label @param {string} toggle
   */
  heading(label, toggle, note = "", usually = true) {
    const open = usually !== this.toggled.has(toggle);
    this.add(label, 0, [], { heading: true, toggle, open, note, height: 20 });
    return open;
  }

  /** @param {number} machine @param {number[]} cpu @param {number} indent @param {boolean} compact */
  addCpu(machine, [number, kinds, levels, , busy], indent, compact, label = `CPU ${number}`) {
    const height = compact ? 14 : 24, key = (/** @type {number} */ kind, depth = 0) => laneKey(kind, machine, number, depth);
    const interrupts = [0, 1, 2, 3].filter((level) => has(levels, level)).map((level) => key(Kind.interrupts, level));
    const strips = has(kinds, Kind.cpu) ? [{ key: key(Kind.cpu), top: compact ? 1 : 5, height: compact ? 12 : 18 }] : [];
    if (!compact || !strips.length) strips.push({ key: key(Kind.events), top: 1, height: strips.length ? 3 : height - 2 });
    if (compact) strips.push(...interrupts.map((each) => ({ key: each, top: 10, height: 3 })));
    if (has(kinds, Kind.losses)) strips.push({ key: key(Kind.losses), top: 0, height });
    this.add(label, indent, [], { height, strips, cpu: key(Kind.cpu), note: has(kinds, Kind.cpu) ? this.share(busy, machine) : "" });
    if (!compact && interrupts.length) this.add("interrupts", indent + 1, interrupts, { height: 15 });
  }

  /** @param {number} machine @param {number[][]} cpus */
  addCpus(machine, cpus) {
    if (cpus.length <= MOST_CPU_ROWS) return cpus.forEach((cpu) => this.addCpu(machine, cpu, 1, cpus.length > 8));
    const line = Math.max(Math.floor(256 / cpus.length), 1);
    for (let first = 0; first < cpus.length; first += CPUS_PER_BAND) {
      const band = cpus.slice(first, first + CPUS_PER_BAND), toggle = `b${machine}-${first}`, open = this.toggled.has(toggle);
      const strips = open ? [] : band.flatMap(([number, kinds], place) => [has(kinds, Kind.cpu) ? Kind.cpu : Kind.events, Kind.losses].filter((kind) => has(kinds, kind))
        .map((kind) => ({ key: laneKey(kind, machine, number), top: 1 + place * line, height: line, thin: true })));
      const busy = band.reduce((sum, cpu) => sum + cpu[4], 0) / band.length;
      this.add(`CPUs ${band[0][0]}–${band[band.length - 1][0]}`, 1, [], { height: 2 + Math.max(open ? 0 : band.length * line, 16), strips, toggle, open, note: busy ? this.share(busy, machine) : "" });
      if (open) band.forEach((cpu) => this.addCpu(machine, cpu, 2, true));
    }
    return undefined;
  }

  /** @param {number} time @param {number} machine */
  share(time, machine) {
    const percent = (100 * time) / Math.max(this.trace.lengths[machine], 1);
    return this.trace.isPart ? "" : percent && percent < 0.05 ? "<0.1%" : `${percent.toFixed(percent < 100 ? 1 : 0)}%`;
  }

  /** @param {Task} task @param {number} indent @param {boolean} usually */
  addTask(task, indent, usually, prefix = "") {
    const key = (/** @type {number} */ kind, depth = 0) => laneKey(kind, task.machine, task.id, depth);
    const toggle = task.kinds & (1 << Kind.syscalls | 1 << Kind.calls) ? `t${task.id}` : undefined;
    const open = usually !== this.toggled.has(toggle ?? "");
    this.add(`${prefix}${task.name}-${task.pid}`, indent, [key(has(task.kinds, Kind.states) ? Kind.states : Kind.taskEvents)], { toggle, open, task: task.id, note: task.run ? this.share(task.run, task.machine) : "" });
    if (has(task.kinds, Kind.markers)) this.add("markers", indent + 1, [key(Kind.markers)], { height: 16 });
    if (open && has(task.kinds, Kind.syscalls)) this.add("system calls", indent + 1, [key(Kind.syscalls)], { height: 16 });
    for (let depth = 0; open && depth < task.depth; depth++) this.add(depth ? "" : "functions", indent + 1, [key(Kind.calls, depth)], { height: 15 });
  }

  /**
   * Processes come by their time on a CPU, and so do the threads of each.
   * @param {Task[]} tasks
   */
  addProcesses(tasks) {
    /** @type {Map<number, Task[]>} */
    const processes = new Map();
    for (const task of tasks.sort((a, b) => b.run - a.run || b.last - b.first - (a.last - a.first) || a.id - b.id))
      if (!processes.get(task.process)?.push(task)) processes.set(task.process, [task]);
    const total = (/** @type {Task[]} */ threads) => threads.reduce((sum, task) => sum + task.run, 0);
    [...processes.values()].map((threads) => ({ threads, run: total(threads) })).sort((a, b) => b.run - a.run).forEach(({ threads, run }, place, all) => {
      const { tgid, process } = threads[0], leader = threads.find((task) => task.pid === tgid) ?? threads[0], toggle = `p${process}`, open = !this.toggled.has(toggle);
      // So that one process does not push all others off the screen.
      const rest = all.length > 1 && threads.length > 2 * THREADS_SHOWN ? threads.slice(THREADS_SHOWN) : [], showsRest = this.toggled.has(`m${process}`);
      if (threads.length > 1) this.add(`${leader.name} (${tgid}), ${threads.length} threads`, 1, [], { toggle, open, note: this.share(run, leader.machine) });
      if (!open) return;
      threads.slice(0, threads.length - rest.length).forEach((task, index) => this.addTask(task, threads.length > 1 ? 2 : 1, place + index < 3));
      if (rest.length) this.add(`${rest.length} more threads`, 2, [], { toggle: `m${process}`, open: showsRest, note: this.share(total(rest), leader.machine) });
      if (showsRest) rest.forEach((task) => this.addTask(task, 2, false));
    });
  }

  /**
   * A guest's CPUs lie under the host's threads that run them.
   * @param {number} host @param {Task[]} threads
   */
  addVcpus(host, threads) {
    for (const task of threads) {
      this.add(`${task.name}-${task.pid}`, 1, [laneKey(Kind.vcpu, host, task.id)], { task: task.id });
      this.trace.about.machines.forEach((guest, machine) => {
        for (const cpu of guest.cpus.filter((each) => guest.host === host && each[6] === task.pid)) this.addCpu(machine, cpu, 2, false, `${guest.guest} CPU ${cpu[0]}`);
      });
    }
  }

  /** @param {Pinned} pinned */
  addPinned({ tasks, cpus }) {
    for (const task of tasks.map((id) => this.trace.tasks.get(id))) if (task) this.addTask(task, 1, false, `${this.trace.about.machines[task.machine].guest} `.trimStart());
    for (const key of cpus) {
      const machine = this.trace.about.machines[machineOf(key)], cpu = machine?.cpus.find(([number]) => number === key % 2 ** 32);
      if (cpu) this.addCpu(machineOf(key), cpu, 1, false, `${machine.guest} CPU ${cpu[0]}`.trim());
    }
  }

  /**
   * Without a filter, only tasks that exist at some time in ALIVE get a row.
   * @param {string} filter @param {Pinned} pinned @param {number[]} alive
   */
  build(filter, pinned, alive) {
    const { about, tasks } = this.trace, all = [...tasks.values()], threads = all.filter((task) => has(task.kinds, Kind.vcpu));
    if (pinned.tasks.length + pinned.cpus.length && this.heading(pinned.tasks.length ? "The chain of causes" : "Where it happened", "chain")) this.addPinned(pinned);
    about.machines.forEach((machine, index) => {
      const prefix = about.machines.length > 1 ? `${machine.guest || this.trace.fileName(index)}: ` : "";
      const own = all.filter((task) => task.machine === index && task.kinds), vcpus = own.filter((task) => has(task.kinds, Kind.vcpu));
      const cpus = machine.cpus.filter((cpu) => !threads.some((task) => task.machine === machine.host && task.pid === cpu[6]));
      const counters = about.counters.filter(([key]) => machineOf(key) === index);
      const chosen = own.filter((task) => (filter ? `${task.name}-${task.pid}`.toLowerCase().includes(filter.toLowerCase()) : task.first <= alive[1] && task.last >= alive[0]));
      if (cpus.length && this.heading(`${prefix}CPUs`, `c${index}`, String(cpus.length), !filter || cpus.length <= 8)) this.addCpus(index, cpus);
      if (vcpus.length && this.heading(`${prefix}Virtual CPUs`, `v${index}`, String(vcpus.length))) this.addVcpus(index, vcpus);
      if (counters.length && this.heading(`${prefix}Counters`, `n${index}`, String(counters.length), counters.length <= 8)) counters.forEach(([key, name]) => this.add(name, 1, [key], { height: 28 }));
      if (own.length && this.heading(`${prefix}Tasks`, `k${index}`, chosen.length < own.length ? `${chosen.length} of ${own.length}` : String(own.length))) this.addProcesses(chosen);
    });
    return this;
  }
}

class Timeline {
  /** @param {HTMLCanvasElement} canvas @param {Trace} trace */
  constructor(canvas, trace) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.trace = trace;
    this.layout = new Layout(trace, new Set());
    /** @type {Lanes} */
    this.lanes = new Map();
    this.from = 0;
    this.to = 1;
    this.scroll = 0;
    // Asking the canvas for each slice would cost more than drawing it.
    this.width = 1;
    /** @type {Choice | null} */
    this.picked = null;
    /** @type {[number, number] | null} */
    this.span = null;
    /** @type {number | null} */
    this.cursor = null;
    /** @type {Link[]} */
    this.chain = [];
    /** @type {Record<string, string>} */
    this.colors = {};
  }

  /** @param {number} time */
  x(time) {
    return LABEL_WIDTH + ((time - this.from) / (this.to - this.from)) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + ((x - LABEL_WIDTH) / this.width) * (this.to - this.from);
  }

  /** @param {Row} row */
  top(row) {
    return RULER_HEIGHT + row.y - this.scroll;
  }

  visibleRows() {
    return this.layout.rows.filter((row) => row.y + row.height > this.scroll && this.top(row) < this.canvas.clientHeight);
  }

  /** @param {number} y */
  rowAt(y) {
    return y < RULER_HEIGHT ? undefined : this.visibleRows().find((row) => y < this.top(row) + row.height);
  }

  /**
   * What is drawn last comes first, and a slice too thin to hit is given a few pixels.
   * @param {number} x @param {number} y @returns {Choice | null}
   */
  pickAt(x, y) {
    const row = this.rowAt(y), time = this.timeAt(x), reach = (3 * (this.to - this.from)) / this.width;
    const distance = (/** @type {Slice} */ slice) => Math.max(slice.start - time, time - slice.end, 0);
    for (const { key, top, height, thin } of row && x >= LABEL_WIDTH ? [...row.strips].reverse() : []) {
      const offset = y - this.top(/** @type {Row} */ (row)) - top;
      const near = (this.lanes.get(key) ?? []).filter((slice) => distance(slice) <= reach);
      const visible = near.filter((slice) => slice.busy);
      if ((thin ? offset >= 0 && offset < height : offset >= -1 && offset <= height) && near.length) return { key, slice: (visible.length ? visible : near).reduce((a, b) => (distance(b) <= distance(a) ? b : a)) };
    }
    return null;
  }

  /** @param {string} name */
  color(name) {
    return (this.colors[name] ??= getComputedStyle(this.canvas).getPropertyValue(`--${COLOR_OF_STATE[name] ?? name}`));
  }

  /**
   * Steps of the golden angle keep the colours of consecutive tasks far apart.
   * @param {number} key @param {Slice} slice @param {number} height
   */
  fill(key, slice, height, thin = false) {
    const kind = kindOf(key);
    if (kind === Kind.states || kind === Kind.vcpu) return this.color((kind === Kind.vcpu ? VCPU_STATES : TASK_STATES)[slice.state]);
    if (kind === Kind.cpu && !slice.task) return this.color("unknown");
    if (kind === Kind.cpu && thin) return this.color("running");
    if (kind === Kind.losses || kind === Kind.markers) return this.color(kind === Kind.losses ? "blocked" : "accent");
    if (isTicks(key) && (!slice.task || height < 11)) return this.color("faint");
    const hue = (/** @type {number} */ seed) => `hsl(${(seed * 137.508) % 360} 62% ${isTicks(key) ? 50 : Number(this.color("lightness")) + ((seed % 3) - 1) * 7}%)`;
    if (kind === Kind.cpu || isTicks(key)) return hue(slice.task);
    return (this.colors[` ${slice.label}`] ??= hue([...slice.label].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 0)));
  }

  /** @param {number} key @param {Slice} slice */
  name(key, slice) {
    switch (kindOf(key)) {
      case Kind.cpu: return slice.task ? this.trace.taskName(slice.task, slice.label) : "unknown";
      case Kind.states: return TASK_STATES[slice.state];
      case Kind.vcpu: return `${VCPU_STATES[slice.state]} ${slice.label && slice.state === 6 ? "by " : ""}${slice.state === 5 ? "" : slice.label}`.trim();
      case Kind.losses: return `${slice.peak && slice.count > 1 ? "over " : ""}${slice.peak || "some"} events lost`;
      case Kind.events: case Kind.taskEvents: return slice.count > 1 ? `${slice.count} events` : "an event";
      case Kind.counter: return `${slice.label} ${slice.count > 1 ? "up to" : "="} ${slice.peak}`;
      default: return slice.label || "a marker";
    }
  }

  /**
   * A stump of less than LEAST letters would only be noise.
   * @param {string} text @param {number} x @param {number} y @param {number} room
   */
  text(text, x, y, room, least = 0) {
    const fits = Math.floor((text.length * room) / this.pen.measureText(text).width);
    if (fits >= text.length) this.pen.fillText(text, x, y);
    else if (fits - 2 >= least) this.pen.fillText(`${text.slice(0, fits - 2)}…`, x, y);
  }

  /** @param {Slice[]} slices @param {number} top @param {number} height */
  drawCounter(slices, top, height) {
    const { pen } = this, values = slices.map((slice) => slice.peak);
    const low = values.reduce((a, b) => Math.min(a, b), 0), high = values.reduce((a, b) => Math.max(a, b), low + 1);
    pen.fillStyle = this.color("monitor");
    slices.forEach((slice) => {
      const left = Math.max(this.x(slice.start), 0), right = Math.min(this.x(slice.end), this.x(this.to));
      const tall = Math.max(((slice.peak - low) / (high - low)) * height, 1);
      pen.fillRect(left, top + height - tall, Math.max(right - left, 1), tall);
    });
    pen.fillStyle = this.color("text");
    if (slices.length) pen.fillText(String(high), LABEL_WIDTH + 3, top + 7);
  }

  /** @param {Strip} strip @param {number} top */
  drawLane({ key, height, thin }, top) {
    const { pen } = this, kind = kindOf(key), slices = this.lanes.get(key) ?? [], edge = LABEL_WIDTH + this.width;
    const pixel = (this.to - this.from) / this.width, cell = 2 ** Math.floor(Math.log2(pixel * (thin ? THIN_PIXELS : 1)));
    const spike = kind === Kind.interrupts ? Math.min(slices.reduce((most, slice) => Math.max(most, slice.peak), 1), pixel) : 0;
    if (kind === Kind.counter) return this.drawCounter(slices.filter((slice) => slice.end >= this.from && slice.start <= this.to), top, height);
    let style = "";
    slices.forEach((slice, i) => {
      if (slice.end < this.from || slice.start > this.to) return;
      const left = Math.max(this.x(slice.start), LABEL_WIDTH), width = Math.max(Math.min(this.x(slice.end), edge) - left, kind === Kind.markers ? 2 : 1);
      const resting = (kind === Kind.states || kind === Kind.vcpu) && !slice.busy;
      // Of many short slices, a CPU's height or another's shade shows how much of their time they fill. Interrupts are as high as the longest.
      const filled = slice.busy / Math.max(slice.end - slice.start, cell), isBar = !thin && (kind === Kind.cpu || kind === Kind.interrupts);
      const tall = isBar ? Math.max(height * Math.min(spike ? slice.peak / spike : filled, 1), 2) : height;
      pen.globalAlpha = kind === Kind.losses ? (thin ? 1 : 0.55) : isTicks(key) ? Math.min(0.7 + Math.log10(slice.count) / 4, 1)
        : resting || isBar || kind === Kind.markers ? 1 : Math.min((thin ? 0.1 : 0.45) + filled, 1);
      const fill = this.fill(key, slice, height, thin);
      if (fill !== style) pen.fillStyle = style = fill;
      if (resting) pen.fillRect(left, top + height / 2 - 1, width, slice.state ? 2 : 1);
      else pen.fillRect(left, top + height - tall, width > 4 && !thin ? width - 0.5 : width, tall);
      const room = kind === Kind.markers ? Math.min(this.x(slices[i + 1]?.start ?? this.to), edge) - left : width;
      if (room < 28 || height < 11 || resting || isTicks(key) || (slice.count > 1 && kind !== Kind.losses)) return;
      if (kind === Kind.cpu && !slice.task && this.lanes.get(key + laneKey(Kind.losses, 0, 0))?.some((loss) => loss.start < slice.end && loss.end > slice.start)) return;
      const name = this.name(key, slice), timed = `${name} · ${this.trace.duration(slice.end - slice.start)}`;
      pen.globalAlpha = 1;
      pen.fillStyle = style = kind === Kind.markers || kind === Kind.losses ? this.color("text") : "#111";
      this.text(kind !== Kind.markers && room > 60 + 7 * timed.length ? timed : name, left + 4, top + height / 2 + 0.5, room - 7, kind === Kind.states ? Infinity : 4);
    });
    pen.globalAlpha = 1;
    return undefined;
  }

  /** @param {Row} row */
  drawRow(row) {
    const { pen } = this, top = this.top(row), middle = top + row.height / 2 + 0.5, left = 16 + 11 * row.indent;
    for (const strip of row.strips) this.drawLane(strip, top + strip.top);
    pen.fillStyle = this.color("panel");
    pen.fillRect(0, top, row.heading ? this.canvas.clientWidth : LABEL_WIDTH, row.height);
    pen.fillStyle = this.color("line");
    if (row.heading) pen.fillRect(0, top, this.canvas.clientWidth, 1);
    pen.fillStyle = this.color("faint");
    if (row.toggle) pen.fillText(row.open ? "▾" : "▸", left - 11, middle);
    const noteWidth = pen.measureText(row.note ?? "").width;
    if (!row.heading) pen.fillText(row.note ?? "", LABEL_WIDTH - 6 - noteWidth, middle);
    pen.fillStyle = this.color(row.task || row.toggle || row.note || row.height > ROW_HEIGHT ? "text" : "faint");
    pen.font = `${row.heading ? "600 " : ""}11px system-ui, sans-serif`;
    if (row.heading) pen.fillText(row.note ? `${row.label} (${row.note})` : row.label, left, middle);
    else this.text(row.label, left, middle, LABEL_WIDTH - left - noteWidth - 10);
    pen.font = "11px system-ui, sans-serif";
  }

  /** The ticks fall on round values of the trace's own clock. */
  ticks() {
    const least = (130 * (this.to - this.from)) / this.width, power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
    const past = Number((BigInt(this.trace.about.origin) + BigInt(Math.floor(this.from))) % BigInt(step));
    const times = [];
    for (let time = Math.floor(this.from) - past; time <= this.to; time += step) if (time >= this.from) times.push(time);
    return { step, times };
  }

  /** @param {{step: number, times: number[]}} ticks */
  drawRuler({ step, times }) {
    const { pen } = this, span = Math.max(this.trace.about.span, 1);
    pen.fillStyle = this.color("page");
    pen.fillRect(0, 0, this.canvas.clientWidth, RULER_HEIGHT);
    pen.fillStyle = this.color("faint");
    pen.fillText(`${this.trace.duration(this.to - this.from)} in view`, 6, 14);
    for (const time of times) {
      pen.fillRect(Math.round(this.x(time)), 8, 1, RULER_HEIGHT - 8);
      pen.fillText(this.trace.time(time, step), this.x(time) + 4, 15);
    }
    // A bar along the top shows where in the trace the view lies.
    pen.fillStyle = this.color("line");
    pen.fillRect(LABEL_WIDTH, 0, this.width, 3);
    pen.fillStyle = this.color("accent");
    pen.fillRect(LABEL_WIDTH + (this.from / span) * this.width, 0, Math.max(((this.to - this.from) / span) * this.width, 3), 3);
  }

  /** @param {number} start @param {number} end @param {number} top @param {number} height */
  outline(start, end, top, height) {
    const left = Math.max(this.x(start), LABEL_WIDTH - 4);
    this.pen.strokeRect(left, top, Math.max(Math.min(this.x(end), this.x(this.to) + 4) - left, 2), height);
  }

  /** An arrow leads from each waker to the task that it woke. */
  drawChain() {
    const { pen } = this, rowOf = (/** @type {number | undefined} */ id) => id && this.layout.rows.find((row) => row.task === id);
    pen.strokeStyle = pen.fillStyle = this.color("accent");
    for (const link of this.chain) {
      const row = rowOf(link.task), waker = rowOf(link.waker), x = this.x(link.end);
      const cpu = this.layout.rows.find((each) => link.cpu !== undefined && each.cpu === link.cpu);
      if (row) this.outline(link.start, link.end, this.top(row) + 1, row.height - 2);
      if (cpu) this.outline(link.start, link.end, this.top(cpu) + 4, cpu.height - 4);
      if (!row || !waker) continue;
      const tail = this.top(waker) + waker.height / 2, head = this.top(row) + row.height / 2, back = Math.sign(tail - head) * 7;
      pen.fillRect(x - 1, Math.min(tail, head), 2, Math.abs(tail - head));
      pen.fill(new Path2D(`M${x} ${head}l-5 ${back}h10z`));
    }
  }

  /** @param {Row[]} rows */
  drawMarks(rows) {
    const { pen } = this, height = this.canvas.clientHeight, { picked } = this;
    pen.save();
    pen.beginPath();
    pen.rect(LABEL_WIDTH, RULER_HEIGHT, this.width, height);
    pen.clip();
    pen.lineWidth = 2;
    this.drawChain();
    pen.strokeStyle = this.color("text");
    for (const row of rows)
      for (const strip of row.strips) if (picked?.key === strip.key) this.outline(picked.slice.start, picked.slice.end, this.top(row) + strip.top, strip.height);
    if (this.cursor !== null) pen.fillRect(this.x(this.cursor), 0, 1, height);
    pen.globalAlpha = 0.15;
    if (this.span) pen.fillRect(Math.max(this.x(this.span[0]), 0), 0, Math.min(this.x(this.span[1]), 1e5) - Math.max(this.x(this.span[0]), 0), height);
    pen.fillStyle = this.color("unknown");
    if (!this.trace.about.whole) {
      const left = Math.max(this.x(this.trace.about.reached), LABEL_WIDTH);
      pen.fillRect(left, 0, 1e5, height);
      pen.globalAlpha = 1;
      pen.fillText("not read yet", left + 8, RULER_HEIGHT + 10);
    }
    pen.restore();
  }

  draw() {
    this.width = Math.max(this.canvas.clientWidth - LABEL_WIDTH, 1);
    const { pen, canvas } = this, rows = this.visibleRows(), ticks = this.ticks();
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.colors = {};
    pen.fillStyle = this.color("panel");
    pen.fillRect(0, 0, LABEL_WIDTH, canvas.clientHeight);
    for (const time of ticks.times) pen.fillRect(Math.round(this.x(time)), 0, 1, canvas.clientHeight);
    rows.forEach((row) => this.drawRow(row));
    this.drawMarks(rows);
    this.drawRuler(ticks);
  }
}
