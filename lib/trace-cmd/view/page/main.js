// Ties the address, the mouse and the keys to the timeline and the panel. The address holds the view.
"use strict";

const LINES_SHOWN = 150, LINES_ADDED = 500, MOST_LINES_SHOWN = 5000, NARROWEST_VIEW = 20;
// Above this, the tables of the whole trace take long enough to be asked for.
const EVENTS_SUMMED_AT_ONCE = 1e6;
const FIELDS = ["task-filter", "filter", "cpu", "pid", "search"];
// What is most often the cause of a delay comes first.
const RANKING_ORDER = ["wakeup", "steal", "runqueue", "timerlat", "osnoise", "irq", "softirq", "block", "lock", "kvm", "function", "syscall"];
/** @type {Record<string, number>} */
const LANE_OF_RANKING = { wakeup: Kind.states, runqueue: Kind.states, steal: Kind.vcpu, syscall: Kind.syscalls };

/**
 * Runs WORK once at a time; what is asked for meanwhile makes it run once more.
 * @param {() => Promise<void>} work @param {(error: unknown) => void} fail
 */
function coalesced(work, fail) {
  let running = false, again = false;
  return Object.assign(async () => {
    again = true;
    if (running) return;
    for (running = true; again;) {
      again = false;
      await work().catch(fail);
    }
    running = false;
  }, { busy: () => running });
}

class App {
  /** @param {ServerSource} source @param {About} about */
  constructor(source, about) {
    this.source = source;
    this.first = source instanceof PageSource ? source.data.pieces[0].from : 0;
    this.last = source instanceof PageSource ? source.data.pieces[0].to : about.span;
    this.trace = new Trace(about, this.last - this.first < about.span);
    this.timeline = new Timeline(/** @type {HTMLCanvasElement} */ (byId("canvas")), this.trace);
    // The span whose tasks have rows. Only a jump narrows it, so that rows stay put under a zoom.
    this.alive = [this.first, this.last];
    /**
     * The event list, and where it goes on before and after.
     * @type {{lines: Line[], before: number | null, after: number | null}}
     */
    this.list = { lines: [], before: null, after: null };
    this.searches = 0;
    /** @type {Set<string>} */
    this.toggled = new Set();
    /** @type {Pinned} */
    this.pinned = { tasks: [], cpus: [] };
    this.tab = "outstanding";
    /**
     * The task and span that are explained.
     * @type {number[] | null}
     */
    this.why = null;
    /** @type {Sheet[]} */
    this.sheets = source instanceof PageSource ? source.data.sheets : [];
    /** @type {number | undefined} */
    this.mouse = undefined;
    this.timer = 0;
    this.loadLanes = coalesced(() => this.fetchLanes(), (error) => this.showNotices(error));
    this.loadLines = coalesced(() => this.fetchLines(), (error) => this.showLineProblem(error));
    this.loadSheets = coalesced(() => this.fetchSheets(), (error) => this.showNotices(error));
    this.loadDetails = coalesced(() => this.fetchDetails(), (error) => byId("details").append(problemView(error)));
  }

  /** @param {unknown} [error] */
  showNotices(error) {
    const { about } = this.trace, lost = about.machines.flatMap((machine) => machine.cpus).reduce((sum, cpu) => sum + cpu[5], 0);
    const notices = [error instanceof Error ? error.message : "", about.damage && `This trace is partial: ${about.damage}`, about.alignment,
      lost ? `At least ${lost.toLocaleString("en")} events were lost. Those times are drawn in red.` : "",
      about.tasksLeftOut ? `${about.tasksLeftOut} tasks that ran the least have no lane.` : ""].filter(Boolean);
    Object.assign(byId("notice"), { textContent: notices.join("\n"), hidden: !notices.length });
  }

  /** @param {Record<string, string | number | null | undefined>} changes */
  address(changes = {}) {
    const { from, to, scroll, picked, span, cursor } = this.timeline;
    const values = { from: Math.round(from), to: Math.round(to), y: Math.round(scroll) || "", tab: this.tab, cursor, span: span?.join(), why: this.why?.join(), where: this.pinned.tasks.length ? "" : this.pinned.cpus[0],
      pick: picked && [picked.key, picked.slice.start, picked.slice.end].join(), toggled: [...this.toggled].join(), alive: this.alive.map(Math.round).join(),
      ...Object.fromEntries(FIELDS.map((id) => [id, input(id).value])), ...changes };
    return `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0).map(([name, value]) => [name, String(value)]))}`;
  }

  /** A jump is a step for Back; zooming and panning only amend the present one. */
  remember(isJump = false) {
    clearTimeout(this.timer);
    this.timer = 0;
    this.admitTasks();
    history[isJump ? "pushState" : "replaceState"](null, "", this.address());
    const [from, to] = (this.timeline.span ?? [this.timeline.from, this.timeline.to]).map(Math.round);
    byId("save-page").setAttribute("href", this.source.address("span.html", { from, to }));
    byId("save-traces").replaceChildren(...this.trace.about.machines.map((_, file, all) =>
      element("a", { className: "button", download: "", href: this.source.address("span.dat", { from, to, file }) }, all.length > 1 ? this.trace.fileName(file) : "trace.dat")));
    if (this.tab === "events") this.loadLines();
  }

  recall() {
    const values = new URLSearchParams(location.hash.slice(1)), { timeline } = this;
    const numbers = (/** @type {string} */ name, /** @type {number} */ count) => {
      const list = (values.get(name) ?? "").split(",").filter(Boolean).map(Number);
      return list.length === count && list.every(Number.isFinite) ? list : null;
    };
    const pick = numbers("pick", 3), span = numbers("span", 2);
    for (const id of FIELDS) input(id).value = values.get(id) ?? "";
    this.toggled = new Set((values.get("toggled") ?? "").split(",").filter(Boolean));
    this.why = numbers("why", 3);
    this.pinned = { tasks: [], cpus: numbers("where", 1) ?? [] };
    timeline.chain = [];
    timeline.span = span && [span[0], span[1]];
    timeline.cursor = numbers("cursor", 1)?.[0] ?? null;
    timeline.picked = pick && { key: pick[0], slice: { start: pick[1], end: pick[2], busy: 0, peak: 0, label: "", task: 0, state: 0, count: 0 } };
    const view = [numbers("from", 1)?.[0] ?? this.first, numbers("to", 1)?.[0] ?? this.last];
    this.alive = numbers("alive", 2) ?? view;
    this.arrange(numbers("y", 1)?.[0] ?? 0);
    this.setView(view[0], view[1]);
    this.showTab(values.get("tab") ?? "outstanding");
    this.loadDetails();
  }

  /** @param {string} name */
  showTab(name) {
    this.tab = ["events", "details"].includes(name) ? name : "outstanding";
    for (const button of Array.from(document.querySelectorAll("nav button"))) {
      const own = /** @type {string} */ (button.getAttribute("data-tab"));
      button.classList.toggle("chosen", own === this.tab);
      byId(own).hidden = own !== this.tab;
    }
  }

  arrange(scroll = this.timeline.scroll) {
    const { timeline } = this;
    timeline.layout = new Layout(this.trace, this.toggled).build(input("task-filter").value.trim(), this.pinned, this.alive);
    const headings = timeline.layout.rows.filter((row) => row.heading);
    byId("groups").hidden = timeline.layout.height < 3 * timeline.canvas.clientHeight;
    if (document.activeElement !== byId("groups"))
      byId("groups").replaceChildren(element("option", { value: "", hidden: true }, "Go to…"), ...headings.map((row) => element("option", { value: row.y }, row.label)));
    byId("extent").style.height = `${timeline.layout.height + RULER_HEIGHT}px`;
    byId("scroller").scrollTop = scroll;
    timeline.scroll = byId("scroller").scrollTop;
  }

  /** @param {number} from @param {number} to */
  setView(from, to) {
    const whole = Math.max(this.last - this.first, NARROWEST_VIEW), length = Math.min(Math.max(to - from, NARROWEST_VIEW), whole);
    this.timeline.from = Math.min(Math.max((from + to - length) / 2, this.first), this.first + whole - length);
    this.timeline.to = this.timeline.from + length;
    this.changed();
  }

  /** Adds rows for tasks that have come into view. The top row stays where it is. */
  admitTasks() {
    const { timeline, alive } = this, [top] = timeline.visibleRows().filter((row) => row.task);
    if (timeline.from >= alive[0] && timeline.to <= alive[1]) return;
    this.alive = [Math.min(alive[0], Math.floor(timeline.from)), Math.max(alive[1], Math.ceil(timeline.to))];
    const rowsOf = () => timeline.layout.rows.filter((row) => top && row.task === top.task), place = rowsOf().indexOf(top), isAtTop = timeline.visibleRows()[0] === top;
    this.arrange();
    if (isAtTop && rowsOf()[place]) timeline.scroll = byId("scroller").scrollTop += rowsOf()[place].y - top.y;
    timeline.draw();
    this.loadLanes();
  }

  /** @param {number} from @param {number} to */
  jump(from, to) {
    this.setView(from, to);
    this.alive = [Math.floor(this.timeline.from), Math.ceil(this.timeline.to)];
    this.arrange();
    this.changed();
    this.remember(true);
  }

  changed() {
    this.timeline.draw();
    this.loadLanes();
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.remember(), 150);
  }

  async fetchLanes() {
    const { timeline } = this, { about } = this.trace, strips = timeline.visibleRows().flatMap((row) => row.strips);
    const ask = async (/** @type {boolean} */ thin) => {
      const keys = new Set(strips.filter((strip) => Boolean(strip.thin) === thin).map((strip) => strip.key));
      return keys.size ? [...await this.source.lanes(Math.floor(timeline.from), Math.ceil(timeline.to), Math.round(timeline.width / (thin ? THIN_PIXELS : 1)), [...keys])] : [];
    };
    const lanes = (await Promise.all([ask(true), ask(false)])).flat();
    // The pass has gone on since it was last asked how far it is.
    timeline.lanes = new Map(about.whole ? lanes : lanes.map(([key, slices]) => [key, slices.filter((slice) => slice.start <= about.reached)]));
    timeline.draw();
  }

  lineQuery() {
    return { filter: input("filter").value.trim(), cpu: input("cpu").value.trim(), pid: input("pid").value.trim(), search: input("search").value };
  }

  /** @param {unknown} error */
  showLineProblem(error) {
    this.list = { lines: [], before: null, after: null };
    byId("lines").replaceChildren(problemView(error));
    byId("event-status").textContent = "";
  }

  /** @param {Line[]} lines */
  lineViews(lines) {
    const { cursor, from, to } = this.timeline;
    // Dragging over a line selects its text, to be copied.
    return lines.map(([time, , , , text]) =>
      element("li", { className: time === cursor ? "chosen" : time < from || time > to ? "faint" : "", onclick: () => getSelection()?.isCollapsed && this.goTo(time) }, text));
  }

  /** Adds lines at the end that the reader nears, and drops as many as it must from the other. */
  async extendLines(backwards = false) {
    const box = byId("lines"), { list } = this, end = backwards ? "before" : "after", from = list[end];
    if (from === null || (backwards ? box.scrollTop : box.scrollHeight - box.scrollTop - box.clientHeight) > box.clientHeight) return;
    list[end] = null;
    const more = await this.source.lines({ ...this.lineQuery(), from, count: LINES_ADDED, backwards });
    if (list !== this.list) return;
    const anchor = /** @type {HTMLElement | null} */ (backwards ? box.firstElementChild : box.lastElementChild), place = (anchor?.offsetTop ?? 0) - box.scrollTop;
    list[end] = more.resume;
    list.lines[backwards ? "unshift" : "push"](...more.events);
    box[backwards ? "prepend" : "append"](...this.lineViews(more.events));
    // Lines of one time stay together.
    for (let time = NaN; list.lines.length > MOST_LINES_SHOWN || list.lines.at(backwards ? -1 : 0)?.[0] === time;) {
      [time] = /** @type {Line} */ (backwards ? list.lines.pop() : list.lines.shift());
      (backwards ? box.lastChild : box.firstChild)?.remove();
      Object.assign(list, backwards ? { after: time } : { before: time + 1 });
    }
    box.scrollTop = (anchor?.offsetTop ?? 0) - place;
  }

  /** The list starts a little before the chosen moment, or else where the view does. */
  async fetchLines() {
    const { from, to, cursor } = this.timeline, anchored = cursor !== null && cursor >= from && cursor <= to;
    const query = { ...this.lineQuery(), from: anchored ? cursor : Math.ceil(from) };
    const before = anchored && !query.search ? (await this.source.lines({ ...query, count: 3, backwards: true })).events : [];
    const after = await this.source.lines({ ...query, count: LINES_SHOWN });
    byId("lines").replaceChildren(...this.lineViews([...before, ...after.events]));
    this.list = { lines: [...before, ...after.events], before: before[0]?.[0] ?? query.from, after: after.resume };
    byId("lines").scrollTop = 0;
    byId("event-status").textContent = after.events.length ? "" : after.resume !== null ? "None nearby: Next looks further." : this.source.offline ? "This page holds no such event from here on." : "None from here on.";
  }

  /** @param {number} time */
  goTo(time) {
    const { from, to } = this.timeline;
    this.timeline.cursor = time;
    if (time < from || time > to) this.setView(time - (to - from) / 2, time + (to - from) / 2);
    this.timeline.draw();
    this.remember(true);
  }

  /** @param {boolean} backwards */
  async step(backwards) {
    const { cursor, from, to } = this.timeline, anchored = cursor !== null && cursor >= from && cursor <= to;
    /** @type {Lines} */
    let found = { events: [], resume: anchored ? cursor + (backwards ? 0 : 1) : Math.ceil(from) };
    const search = ++this.searches;
    this.showTab("events");
    try {
      while (!found.events.length && found.resume !== null) {
        byId("event-status").textContent = `Looking at ${this.trace.time(found.resume, 1e6)}…`;
        found = await this.source.lines({ ...this.lineQuery(), from: found.resume, count: 1, backwards });
        if (search !== this.searches) return;
      }
      if (found.events.length) this.goTo(found.events[0][0]);
      else byId("event-status").textContent = backwards ? "None before." : "None after.";
    } catch (error) {
      this.showLineProblem(error);
    }
  }

  /**
   * Only switches tell what a task waited for.
   * @param {number} id
   */
  canExplain(id) {
    const task = this.trace.tasks.get(id);
    return Boolean(task?.pid && has(task.kinds, Kind.states));
  }

  /** @param {number[]} why */
  async explain([id, from, to]) {
    const delay = parseDelay(await this.source.why(id, from, to), this.trace.about.origin), task = this.trace.tasks.get(id);
    byId("details").append(delayView(this.trace, delay));
    if (!task || !this.why) return;
    const chain = chainOf(this.trace, task, delay);
    this.timeline.chain = chain.links;
    this.pinned = chain;
    this.arrange(0);
    this.changed();
  }

  /** @param {Choice} picked */
  async describePick({ key, slice: { start, end } }) {
    const { trace, timeline } = this, kind = kindOf(key);
    const near = (await this.source.lanes(start, end, 1000, [key])).get(key) ?? [];
    const slice = near.find((each) => each.start === start && each.end === end) ?? near.reduce((a, b) => (b.peak > a.peak ? b : a), near[0]);
    if (!slice) return;
    const task = trace.tasks.get(slice.task), waits = kind === Kind.states && slice.state !== 1 && end > start;
    const ask = () => {
      this.why = [slice.task, slice.start, slice.end];
      this.remember(true);
      this.loadDetails();
    };
    const zoom = () => this.jump(slice.start - (slice.end - slice.start) / 4, slice.end + (slice.end - slice.start) / 4);
    const showLane = () => {
      input("task-filter").value = trace.taskName(slice.task);
      this.arrange(0);
      this.changed();
    };
    const box = element("div", {}, element("p", {}, element("span", { className: "headline" }, timeline.name(key, slice)), " ",
      this.canExplain(slice.task) && slice.end > slice.start && !this.why && !isTicks(key) ? element("button", { id: "ask", className: "main", onclick: ask }, "Why?") : "", " ", element("button", { onclick: zoom }, "Zoom to it"), " ",
      task?.kinds && kind <= Kind.events ? element("button", { id: "show-lane", onclick: showLane }, "Its own lane") : ""),
    factsView([["Task", trace.taskName(slice.task, kind === Kind.cpu ? slice.label : "")], ["From", trace.time(slice.start)], ["Length", slice.end > slice.start ? trace.duration(slice.end - slice.start) : ""],
      ["Among", near.length > 1 && (slice.start !== start || slice.end !== end) && slice.peak ? "several that are drawn as one; this is the longest" : ""]]));
    byId("details").append(box);
    byId("details").append(element("pre", {}, (await this.linesOf(key, slice)).join("\n")));
    if (waits && !this.why && !this.source.offline) await this.explain([slice.task, slice.start, slice.end]);
  }

  /**
   * The events that begin and end a slice, each with its stack if it has one. Before those of a run comes its wake-up or preemption.
   * @param {number} key @param {Slice} slice
   */
  async linesOf(key, { start, end, task, state }) {
    const kind = kindOf(key), machine = machineOf(key), times = new Set([start, end]), lines = [];
    if (task && start && (kind === Kind.cpu || (kind === Kind.states && state === 1))) {
      const own = laneKey(Kind.states, machine, task), before = (await this.source.lanes(start - 1, start, 1, [own])).get(own)?.find((each) => each.end === start && each.state === 2 && each.count === 1);
      if (before) times.add(before.start);
    }
    for (const time of [...times].sort((a, b) => a - b)) {
      const where = kind <= Kind.interrupts && time >= start ? { cpu: String(key % 2 ** 32) } : {};
      const { events } = await this.source.lines({ from: time, count: 1, ...where }), own = events.filter((line) => line[0] === time && line[1] === machine);
      const next = own.length ? (await this.source.lines({ from: time + 1, count: 2, cpu: String(own[own.length - 1][2]) })).events : [];
      const stacks = next.findIndex((line) => !line[5] || line[1] !== machine);
      lines.push(...own, ...next.slice(0, stacks < 0 ? next.length : stacks));
    }
    return lines.map((line) => line[4]);
  }

  /** @param {[number, number]} span */
  async describeSpan([from, to]) {
    const flame = element("div", { className: "wide" });
    const showFlame = async (/** @type {boolean} */ offCpu) => {
      const values = { from, to, "off-cpu": offCpu };
      flame.replaceChildren(await this.source.get("flame.svg", values).then(() => element("iframe", { title: "Flame graph", src: this.source.address("flame.svg", values) }), problemView));
    };
    byId("details").append(element("p", { className: "wide" }, element("span", { className: "headline" }, this.trace.duration(to - from)), ` from ${this.trace.time(from)} to ${this.trace.time(to)} `,
      element("button", { onclick: () => this.jump(from, to) }, "Zoom to it"), " ",
      ...(this.source.offline ? [] : [element("button", { id: "flame", onclick: () => showFlame(false) }, "Flame graph"), " ", element("button", { onclick: () => showFlame(true) }, "Off CPU")])), flame);
    const sheets = (await this.source.sheets(from, to)).filter((sheet) => sheet.title);
    byId("details").append(element("div", { className: "tables" }, ...sheets.sort((a, b) => Number(b.title === "Busiest tasks") - Number(a.title === "Busiest tasks")).map((sheet) => sheetView(this.trace, sheet))));
  }

  async fetchDetails() {
    const { picked, span } = this.timeline;
    byId("details").replaceChildren();
    // Where there is no explanation, the slice itself can still be shown.
    if (this.why) await this.explain(this.why).catch((error) => byId("details").append(problemView(error)));
    if (span) await this.describeSpan(span);
    else if (picked) await this.describePick(picked);
    else if (!this.why) byId("details").append(problemView("Click a slice, or drag with Shift to select a span."));
  }

  /** @param {Choice | null} picked @param {[number, number] | null} span */
  select(picked, span) {
    Object.assign(this.timeline, { picked, span, chain: [], cursor: picked ? picked.slice.start : null });
    this.why = null;
    this.searches++;
    if (this.tab !== "events" || span) this.showTab("details");
    this.timeline.draw();
    this.remember(true);
    this.loadDetails();
  }

  /** @param {Ranking} ranking @param {Ranking["worst"][0]} incident */
  incidentAddress({ kind, machine }, [start, length, cpu, task]) {
    const end = start + length, lane = LANE_OF_RANKING[kind], explained = this.canExplain(task);
    const values = { from: Math.floor(start - length / 4), to: Math.ceil(end + length / 4), tab: "details", cursor: start, ...(explained ? { why: [task, start, end].join() } : { span: [start, end].join(), where: laneKey(Kind.cpu, machine, cpu) }),
      ...(lane && explained ? { pick: [laneKey(lane, machine, task), start, end].join() } : {}) };
    return `#${new URLSearchParams(Object.entries(values).map(([name, value]) => [name, String(value)]))}`;
  }

  showKey() {
    const kinds = [...this.trace.tasks.values()].reduce((all, task) => all | task.kinds, 0);
    const states = new Set([...(has(kinds, Kind.states) ? ["running", "runnable", "blocked", "sleeping"] : []), ...(has(kinds, Kind.vcpu) ? ["running", "exit", "monitor", "stolen"] : [])]);
    byId("key").replaceChildren(...[...states].flatMap((state) => [element("i", { style: `background: var(--${state})` }), state]));
  }

  showAbout() {
    const { trace } = this, { about } = trace, events = about.machines.flatMap((machine) => machine.cpus).reduce((sum, cpu) => sum + cpu[3], 0);
    const place = (/** @type {Ranking} */ ranking) => (RANKING_ORDER.indexOf(ranking.kind) + 99) % 99;
    const rankings = about.rankings.filter((ranking) => ranking.worst.length);
    document.title = byId("title").textContent = about.machines.map((_, machine) => trace.fileName(machine)).join(", ");
    byId("facts").textContent = [trace.isPart ? "part of the trace" : `${events.toLocaleString("en")} event${events === 1 ? "" : "s"}${about.whole ? "" : " so far"}`, trace.duration(this.last - this.first), about.machines[0].kernel].filter(Boolean).join(" · ");
    Object.assign(byId("progress"), { hidden: about.whole, value: about.reached / Math.max(about.span, 1) });
    byId("outstanding").replaceChildren(...rankings.sort((a, b) => place(a) - place(b)).map((ranking) => rankingView(trace, ranking, (incident) => this.incidentAddress(ranking, incident))),
      ...this.sheets.map((sheet) => sheetView(trace, sheet)));
    if (!about.whole && !rankings.length) byId("outstanding").append(problemView("Reading…"));
    if (about.whole && !this.sheets.length && events <= EVENTS_SUMMED_AT_ONCE) this.loadSheets();
    else if (about.whole && !this.sheets.length) byId("outstanding").append(element("div", {}, element("button", { id: "sum", onclick: this.loadSheets }, "Make the tables of summary")));
    this.showKey();
    this.showNotices();
  }

  async fetchSheets() {
    if (this.sheets.length) return;
    this.sheets = await this.source.sheets(this.first, this.last);
    if (this.sheets.length) this.showAbout();
  }

  /** Answering takes time from the pass, so it is asked ever less often. */
  async followIndex() {
    for (let pause = 200; !this.trace.about.whole; pause = Math.min(pause * 1.3, 1000)) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      this.timeline.trace = this.trace = new Trace(await this.source.about());
      this.showAbout();
      this.arrange();
      this.loadLanes();
    }
  }

  /** @param {number} factor @param {number} x */
  zoom(factor, x) {
    const { from, to } = this.timeline, centre = this.timeline.timeAt(Math.max(x, LABEL_WIDTH));
    if (factor > 1 || to - from > NARROWEST_VIEW) this.setView(centre - (centre - from) * factor, centre + (to - centre) * factor);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const { from, to, width } = this.timeline, shift = (pixels / width) * (to - from);
    this.setView(from + shift, to + shift);
  }

  /** @param {number} x @param {number} y */
  hover(x, y) {
    const { timeline, trace } = this, picked = timeline.pickAt(x, y), tip = byId("tip"), row = timeline.rowAt(y);
    timeline.canvas.style.cursor = picked || (x < LABEL_WIDTH && row?.toggle) ? "pointer" : y < RULER_HEIGHT ? "col-resize" : "";
    tip.hidden = !picked;
    if (!picked) return;
    const { key, slice } = picked, timed = slice.end > slice.start && ![Kind.events, Kind.taskEvents, Kind.markers, Kind.counter, Kind.losses].includes(kindOf(key));
    tip.textContent = [row?.strips[0].thin ? `CPU ${key % 2 ** 32}` : "", timeline.name(key, slice), timed && slice.count > 1 ? (slice.peak ? `${trace.duration(slice.peak)}, the longest of ${slice.count}` : `${slice.count} times`) : timed ? trace.duration(slice.end - slice.start) : "",
      trace.time(slice.start)].filter(Boolean).join("\n");
    tip.style.left = `${Math.min(x + 14, timeline.canvas.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${y + 16 + tip.offsetHeight > timeline.canvas.clientHeight ? y - 8 - tip.offsetHeight : y + 16}px`;
  }

  /** @param {number} x @param {number} y */
  click(x, y) {
    const row = this.timeline.rowAt(y);
    if (!row?.toggle || (x >= LABEL_WIDTH && !row.heading)) return this.select(this.timeline.pickAt(x, y), null);
    if (!this.toggled.delete(row.toggle)) this.toggled.add(row.toggle);
    this.arrange();
    return this.changed();
  }

  listenToMouse() {
    const { timeline } = this, { canvas } = timeline, scroller = byId("scroller");
    /** @type {{x: number, y: number, start: number, selects: boolean, moved: boolean} | null} */
    let drag = null;
    const timeAt = (/** @type {number} */ x) => Math.round(Math.min(Math.max(timeline.timeAt(x), timeline.from), timeline.to));
    canvas.onpointerdown = ({ offsetX: x, offsetY: y, shiftKey, pointerId }) => {
      canvas.focus();
      drag = { x, y, start: timeAt(x), selects: shiftKey || y < RULER_HEIGHT, moved: false };
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
      this.mouse = x;
      if (!drag) return this.hover(x, y);
      drag.moved ||= Math.hypot(x - drag.x, y - drag.y) > 3;
      if (!drag.moved) return undefined;
      byId("tip").hidden = true;
      if (drag.selects) {
        timeline.span = [Math.min(drag.start, timeAt(x)), Math.max(drag.start, timeAt(x))];
        return timeline.draw();
      }
      scroller.scrollTop += drag.y - y;
      this.pan(drag.x - x);
      return void Object.assign(drag, { x, y });
    };
    canvas.onpointerup = ({ offsetX: x, offsetY: y }) => {
      if (drag && !drag.moved) this.click(x, y);
      else if (drag?.selects) this.select(null, timeline.span);
      drag = null;
    };
    canvas.onpointerleave = () => void (byId("tip").hidden = true);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(Math.max(Math.min(event.deltaY, 100), -100) / 250), event.offsetX);
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else scroller.scrollTop += event.deltaY;
    }, { passive: false });
    scroller.onscroll = () => {
      timeline.scroll = scroller.scrollTop;
      this.changed();
    };
    byId("divider").onpointerdown = ({ pointerId }) => byId("divider").setPointerCapture(pointerId);
    byId("divider").onpointermove = ({ buttons, clientY }) => {
      if (buttons) /** @type {HTMLElement} */ (document.querySelector("footer")).style.height = `${Math.max(innerHeight - clientY, 30)}px`;
    };
  }

  listen() {
    const { timeline } = this, middle = () => this.mouse ?? LABEL_WIDTH + timeline.width / 2;
    /** @type {Record<string, () => unknown>} */
    const keys = { w: () => this.zoom(0.7, middle()), s: () => this.zoom(1 / 0.7, middle()), a: () => this.pan(-timeline.width / 8), d: () => this.pan(timeline.width / 8),
      0: () => this.setView(this.first, this.last), n: () => this.step(false), p: () => this.step(true), escape: () => this.select(null, null) };
    document.onkeydown = (event) => {
      if (!(event.target instanceof HTMLInputElement) && !event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key.toLowerCase()]?.();
    };
    this.listenToMouse();
    for (const button of Array.from(document.querySelectorAll("nav button")))
      button.addEventListener("click", () => {
        this.showTab(/** @type {string} */ (button.getAttribute("data-tab")));
        this.remember();
      });
    const extend = (/** @type {boolean} */ backwards) => this.extendLines(backwards).catch((error) => this.showLineProblem(error));
    let top = 0;
    byId("lines").onscroll = () => {
      if (byId("lines").scrollTop) extend(byId("lines").scrollTop < top);
      top = byId("lines").scrollTop;
    };
    // At its top the list does not scroll, but earlier lines are wanted.
    byId("lines").onwheel = ({ deltaY }) => void (deltaY && extend(deltaY < 0));
    byId("groups").onchange = () => {
      byId("scroller").scrollTop = Number(input("groups").value);
      input("groups").value = "";
      timeline.canvas.focus();
    };
    byId("zoom-all").onclick = keys[0];
    byId("previous").onclick = keys.p;
    byId("event-form").onsubmit = (event) => {
      event.preventDefault();
      this.step(false);
    };
    for (const id of ["filter", "cpu", "pid", "search"]) byId(id).onchange = () => this.remember();
    byId("task-filter").oninput = () => {
      this.arrange(0);
      this.changed();
    };
    window.onpopstate = () => this.recall();
    new ResizeObserver(() => this.changed()).observe(timeline.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => timeline.draw();
  }

  start() {
    byId("saving").hidden = byId("filter").hidden = this.source.offline;
    this.listen();
    this.showAbout();
    this.recall();
    this.followIndex().catch((error) => this.showNotices(error));
    return this;
  }
}

const builtIn = document.getElementById("offline")?.textContent;
const source = builtIn ? new PageSource(JSON.parse(builtIn)) : new ServerSource();
source.about().then((about) => Object.assign(window, { app: new App(source, about).start() }),
  (error) => Object.assign(byId("notice"), { textContent: error.message, hidden: false }));
