// usage: features.js URL      Uses each feature on the trace of view.bats.
"use strict";
const assert = require("assert").strict;
const fs = require("fs");
const { drive } = require("./browser.js");

const MS = 1e6, SHIFT = 8, CONTROL = 2;
const view = (browser) => browser.value("[app.timeline.from, app.timeline.to].map(Math.round)");
const length = async (browser) => (await view(browser)).reduce((from, to) => to - from);

async function zoomAndPan(browser) {
  const whole = await length(browser), point = await browser.point("CPU 1", 330 * MS);
  await browser.mouse("mouseMoved", point, { button: "none" });
  assert.match(await browser.text("#tip"), /^hog-7\n60\.000 ms\n1\.301000000$/);
  await browser.press("w", "w");
  assert.equal(await length(browser), Math.round(whole * 0.49));
  assert.ok(Math.abs((await browser.point("CPU 1", 330 * MS))[0] - point[0]) < 2, "it zooms about the mouse");
  const [before] = await view(browser);
  await browser.press("a");
  assert.ok((await view(browser))[0] < before);
  await browser.press("d");
  assert.equal((await view(browser))[0], before);
  await browser.drag(point, [point[0] + 100, point[1]]);
  assert.ok((await view(browser))[0] < before);
  await browser.mouse("mouseWheel", point, { deltaX: 0, deltaY: -100, modifiers: CONTROL });
  await browser.until(`app.timeline.to - app.timeline.from < ${whole * 0.4}`);
  await browser.press(...Array(60).fill("w"));
  assert.equal(await length(browser), 20);
  await browser.press("s", "0");
  assert.equal(await length(browser), whole);
}

async function askWhy(browser) {
  await browser.click(await browser.point("control-5", 330 * MS));
  const details = await browser.text("#details");
  for (const wanted of [/^sleeping/, /62\.500 ms/, /sched_switch: .*control/, /asleep in futex, woken by logger-6/, /futex_wait/]) assert.match(details, wanted);
  await browser.click("#ask");
  assert.match(await browser.text("#why"), /^control-5 took 62\.5 ms: 60\.0 ms waiting for logger-6, which was runnable behind hog-7 on CPU 1\nFound: priority inversion/);
  assert.deepEqual(await browser.value("app.timeline.layout.rows.slice(0, 5).filter((row) => row.task).map((row) => row.label)"), ["control-5", "logger-6", "hog-7"]);
  assert.equal(await browser.value("app.timeline.chain.filter((link) => link.waker).length"), 1);
}

async function pickARun(browser) {
  await browser.visit(`${process.argv[2]}#from=${362.6 * MS}&to=${363.1 * MS}`);
  await browser.click(await browser.point("CPU 0", 362.9 * MS));
  assert.match(await browser.text("#details"), /^control-5[^]*1\.362700000: sched_wak[^]*1\.362701000: sched_switch[^]*1\.363000000: sched_switch/);
  await browser.click("#show-lane");
  assert.deepEqual(await browser.value("app.timeline.layout.rows.filter((row) => row.task).map((row) => row.label)"), ["control-5"]);
  await browser.visit(process.argv[2]);
  await browser.value("[...document.querySelectorAll('#outstanding a')].find((link) => link.textContent === '1.300900').click()");
  await browser.until("app.tab === 'events' && !app.timer && document.querySelector('#lines .chosen')");
  assert.match(await browser.text("#lines .chosen"), /irq_handler_entry/);
}

async function useTheAddress(browser) {
  const bookmark = await browser.value("location.href"), shown = await browser.text("#why");
  await browser.visit(bookmark);
  assert.equal(await browser.text("#why"), shown);
  await browser.click("[data-tab=outstanding]");
  await browser.click("#outstanding > div:nth-child(2) a");
  assert.deepEqual(await view(browser), [286 * MS, 376 * MS]);
  assert.match(await browser.text("#why"), /^logger-6 took 60\.0 ms/);
  await browser.value("history.back()");
  await browser.until("app.tab === 'outstanding'");
  assert.equal((await view(browser))[0], 0);
}

async function listEvents(browser) {
  const chosen = () => browser.text("#lines .chosen");
  await browser.press("Escape");
  await browser.click("[data-tab=events]");
  assert.equal((await browser.text("#lines")).trimEnd(), fs.readFileSync("report.txt", "utf8").trimEnd());
  await browser.click("#filter");
  await browser.press(..."sched_switch: next_pid == 6", "Enter");
  await browser.until("document.querySelector('#lines .chosen')");
  assert.match(await chosen(), /1\.290000000: sched_switch/);
  await browser.click("#next");
  await browser.until("app.timeline.cursor === 361e6 && !app.loadLines.busy()");
  assert.match(await chosen(), /1\.361000000: sched_switch/);
  await browser.click("#previous");
  await browser.until("app.timeline.cursor === 290e6");
  await browser.click("#filter");
  await browser.press("(", "Enter");
  await browser.until("!document.querySelector('#lines li')");
  await browser.visit(`${process.argv[2]}#tab=events&search=IMG&from=0&to=5`);
  await browser.click("#next");
  await browser.until("document.querySelector('#lines .chosen')");
  assert.match(await chosen(), /<\/script><img src=x onerror=alert\(1\)>/);
  assert.ok((await view(browser))[0] > 300 * MS, "the timeline follows the list");
}

async function selectASpan(browser) {
  await browser.press("0");
  await browser.drag(await browser.point("CPU 0", 295 * MS), await browser.point("CPU 0", 405 * MS), SHIFT);
  assert.match(await browser.text("#details"), /^1\d\d\.\d+ ms from[^]*Busiest tasks\n.*\nhog-7\t\d+\t60\.000 ms/);
  await browser.click("#flame");
  await browser.until("document.querySelector('iframe').contentDocument.querySelector('#frames').textContent.includes('flush_fn')");
  fs.writeFileSync("links", (await browser.value("[...document.querySelectorAll('#saving a')].map((link) => link.href)")).join("\n"));
}

async function readTheLanes(browser) {
  await browser.click([100, (await browser.point("control-5", 0))[1]]);
  const labels = await browser.value("app.timeline.layout.rows.map((row) => row.label)");
  for (const label of ["CPU 0", "interrupts", "queue", "system calls", "functions", "markers", "<b>x</b>-8"]) assert.ok(labels.includes(label), `${label} in ${labels}`);
  assert.match(await browser.text("#notice"), /At least 9 events were lost/);
  assert.equal(await browser.value("document.querySelectorAll('b, img').length"), 0);
  await browser.click("#task-filter");
  await browser.press("h", "o", "g");
  assert.deepEqual(await browser.value("app.timeline.layout.rows.filter((row) => row.task).map((row) => row.label)"), ["hog-7"]);
}

drive(process.argv[2], async (browser) => {
  for (const step of [zoomAndPan, askWhy, useTheAddress, listEvents, selectASpan, readTheLanes, pickARun]) await step(browser);
});
