// usage: offline.js PAGE LATE_PAGE GRAPH_PAGE      Saved pages: of view.bats's trace, with times past 2^53, and without switches.
"use strict";
const assert = require("assert").strict;
const { drive } = require("./browser.js");

drive(`file://${process.argv[2]}`, async (browser) => {
  assert.match(await browser.text("#outstanding"), /Busiest tasks[^]*<b>x<\/b>-8/);
  await browser.click("#outstanding > div:nth-child(2) a");
  assert.match(await browser.text("#why"), /^logger-6 took 60\.0 ms: 60\.0 ms runnable behind hog-7/);
  await browser.click("[data-tab=events]");
  assert.match(await browser.text("#lines"), /1\.361000000: sched_switch[^]*<\/script><img src=x/);
  assert.equal(await browser.value("document.querySelectorAll('b, img').length + performance.getEntriesByType('resource').length"), 0);

  await browser.visit(`file://${process.argv[4]}`);
  await browser.click("#outstanding a");
  assert.match(await browser.text("#details"), /^1\.312 ms from/, "an incident that cannot be explained is still shown");

  await browser.visit(`file://${process.argv[3]}`);
  await browser.click(await browser.point("CPU 0", 1));
  assert.match(await browser.text("#details"), /From\t1798502400\.000000001\nLength\t3 ns/);
});
