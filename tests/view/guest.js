// usage: guest.js URL      A host whose task hog-7 takes 20 ms from the one vCPU of its guest.
"use strict";
const assert = require("assert").strict;
const { drive } = require("./browser.js");

drive(process.argv[2], async (browser) => {
  const labels = await browser.value("app.timeline.layout.rows.map((row) => row.label)"), guestCpu = labels[labels.indexOf("vcpu-10") + 1];
  assert.equal(guestCpu, "guest.dat CPU 0");
  await browser.mouse("mouseMoved", await browser.point(guestCpu, 20e6), { button: "none" });
  assert.match(await browser.text("#tip"), /^control-5\n/);
  await browser.mouse("mouseMoved", await browser.point("vcpu-10", 20e6), { button: "none" });
  assert.match(await browser.text("#tip"), /^stolen by hog\n20\.000 ms/);
  assert.match(await browser.text("#outstanding"), /^steal in host\.dat/);
  await browser.click("#outstanding a");
  assert.match(await browser.text("#why"), /^vcpu-10 took 20\.0 ms.*hog-7/);
});
