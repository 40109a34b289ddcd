// usage: many.js URL      A trace of 40 CPUs and 200 tasks, whose 6000 events are numbered and come in pairs of one time.
"use strict";
const assert = require("assert").strict;
const { drive } = require("./browser.js");

const labels = (browser) => browser.value("app.timeline.visibleRows().map((row) => row.label)");
const clickLabel = async (browser, label) => browser.click([100, (await browser.point(label, 0))[1]]);
const wheel = (browser, point, deltaY) => browser.mouse("mouseWheel", point, { deltaX: 0, deltaY });

async function openABand(browser) {
  assert.deepEqual((await labels(browser)).slice(0, 5), ["CPUs", "CPUs 0–15", "CPUs 16–31", "CPUs 32–39", "Tasks"]);
  await browser.mouse("mouseMoved", await browser.point("CPUs 32–39", 1.5e9), { button: "none" });
  assert.match(await browser.text("#tip"), /^CPU 3[56]\n/);
  await clickLabel(browser, "CPUs 32–39");
  assert.deepEqual((await labels(browser)).slice(3, 6), ["CPUs 32–39", "CPU 32", "CPU 33"]);
}

async function goToTasks(browser) {
  await browser.value("document.getElementById('groups').focus()");
  await browser.press("T");
  await browser.until("app.timeline.scroll");
  assert.deepEqual((await labels(browser)).slice(0, 2), ["Tasks", "t (1000), 40 threads"]);
  assert.ok(await browser.value("app.timeline.visibleRows().at(-1).strips.every((strip) => app.timeline.lanes.get(strip.key).length)"), "the lanes that came into view are loaded");
  const rows = () => browser.value("app.timeline.layout.rows.filter((row) => row.task).length");
  assert.equal(await rows(), 168);
  await clickLabel(browser, "32 more threads");
  assert.equal(await rows(), 200);
  const before = await browser.value("app.timeline.scroll");
  await wheel(browser, [600, 200], 100);
  await browser.until(`app.timeline.scroll === ${before + 100}`);
}

async function scrollEvents(browser) {
  const numbers = () => browser.value("[...document.querySelectorAll('#lines li')].map((line) => Number(line.textContent.split(' ').pop()))");
  const scrollTo = async (edge, wanted) => {
    for (let before; (before = (await numbers()).at(edge)) !== wanted;) {
      await browser.value(`document.getElementById("lines").scrollTop = ${edge ? 1e9 : 0}`);
      await wheel(browser, [600, 700], edge ? 1 : -1);
      await browser.until(`!document.querySelector("#lines li:${edge ? "last" : "first"}-child").textContent.endsWith(" ${before}")`);
    }
    const all = await numbers();
    assert.ok(all.length <= 5000 && all.every((number, i) => number === all[0] + i), "no line is missing or twice there");
    return all.length;
  };
  await browser.visit(`${process.argv[2]}#tab=events&from=2700000000&to=2800000000`);
  assert.equal((await numbers())[0], 5400);
  assert.equal(await scrollTo(-1, 5999), 600);
  assert.equal(await scrollTo(0, 0), 5000);
  assert.equal(await scrollTo(-1, 5999), 5000);
}

async function reuseAPid(browser) {
  const groups = await browser.value(`[...new Trace({ ...app.trace.about, tasks: [[1, 5], [2, 6], [3, 5], [4, 7]].map(([id, pid]) => [id, pid, 5, 0, 1, 16, 0, id, id, "a"]) }).tasks.values()].map((task) => task.process)`);
  assert.deepEqual(groups, [1, 1, 3, 3], "each lifetime of a pid is a process of its own");
}

drive(process.argv[2], async (browser) => {
  for (const step of [openABand, goToTasks, scrollEvents, reuseAPid]) await step(browser);
});
