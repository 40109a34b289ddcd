// usage: measure.js TRACE_CMD FILE      Times view's server, asking what its page would. Prints "name=value" lines.
// XDG_CACHE_HOME must name a folder with no index yet, and the trace be big enough to have one cached.
"use strict";
const { spawn } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const http = require("http");

const WIDTH = 1142, TASK_ROWS = 20, PLACES = 5;
const seconds = () => performance.now() / 1000;

/** @param {string} url @returns {Promise<any>} */
async function get(url) {
  const [response] = await once(http.get(url), "response");
  const text = Buffer.concat(await response.toArray()).toString();
  if (response.statusCode !== 200) throw new Error(text);
  return JSON.parse(text);
}

/** The lanes of the first screen, with the keys of view/tile.h. @param {any} about */
function firstScreen(about) {
  /** @type {(kind: number, id: number, depth?: number) => number} */
  const key = (kind, id, depth = 0) => kind * 2 ** 48 + depth * 2 ** 32 + id;
  /** @type {number[][]} */
  const cpus = about.machines[0].cpus.slice(0, 30), tasks = about.tasks.sort((/** @type {number[]} */ a, /** @type {number[]} */ b) => b[4] - a[4]).slice(0, TASK_ROWS);
  return [...cpus.flatMap(([cpu]) => [key(0, cpu), key(1, cpu), key(3, cpu, 0), key(3, cpu, 1)]), ...tasks.flatMap(([id]) => [key(4, id), key(5, id), key(6, id)])];
}

/** Starts the server, and waits for the first picture that shows something. */
async function open() {
  const start = seconds(), server = spawn(process.argv[2], ["view", "--no-browser", process.argv[3]], { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => server.kill());
  const url = String((await once(server.stdout, "data"))[0]).trim(), about = await get(`${url}about`);
  const { lanes } = await get(`${url}window?width=${WIDTH}&lanes=${firstScreen(about)}`);
  if (!Object.keys(lanes).length) throw new Error("the first picture is empty");
  return { server, url, about, start, picture: seconds() - start };
}

/** At each of some places: from the whole trace down to a microsecond, with a pan at each step. @param {string} url @param {any} about */
async function roam(url, about) {
  const lanes = firstScreen(about), times = [];
  for (let place = 0.5; place < PLACES; place++) {
    for (let length = about.span; length > 1000; length /= 2) {
      for (const pan of [0, length / 8]) {
        const from = Math.round(((about.span - length) * place) / PLACES + pan), start = seconds();
        await get(`${url}window?from=${from}&to=${Math.round(from + length)}&width=${WIDTH}&lanes=${lanes}`);
        times.push(seconds() - start);
      }
    }
  }
  return times.sort((a, b) => a - b);
}

async function main() {
  const first = await open();
  // The page follows the pass as main.js does. The index appears in the cache when it is whole.
  for (let pause = 0.2, due = seconds() + pause; !fs.readdirSync(`${process.env.XDG_CACHE_HOME}/trace-cmd-view`).length;) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    if (seconds() < due) continue;
    await get(`${first.url}window?width=${WIDTH}&lanes=${firstScreen(await get(`${first.url}about`))}`);
    due = seconds() + (pause = Math.min(pause * 1.3, 1));
  }
  const index = seconds() - first.start, about = await get(`${first.url}about`), times = await roam(first.url, about);
  const memory = Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${first.server.pid}/status`, "utf8"))?.[1]) / 1024;
  first.server.kill();
  const second = await open();
  second.server.kill();
  if (!second.about.whole) throw new Error("the index was not cached");
  const events = about.machines[0].cpus.reduce((/** @type {number} */ sum, /** @type {number[]} */ cpu) => sum + cpu[3], 0);
  for (const [name, value] of Object.entries({ events, picture: first.picture, index, again: second.picture, memory, mean: times.reduce((a, b) => a + b) / times.length, worst: times.at(-1) }))
    console.log(`${name}=${value}`);
}

main();
