// Drives headless Chromium over its debugging pipe, with real mouse and key events.
"use strict";
const { spawn } = require("child_process");
const fs = require("fs");

class Browser {
  static async open() {
    const browser = new Browser();
    const options = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
      "--disable-sync", "--remote-debugging-pipe", `--user-data-dir=${process.cwd()}/profile`, ...(process.getuid() ? [] : ["--no-sandbox"])];
    let unread = "";
    Object.assign(browser, { waiting: new Map(), lastId: 0, errors: [], child: spawn("chromium", options, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] }) });
    browser.child.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const { id, method, params, result, error } of messages.map((message) => JSON.parse(message))) {
        if (method === "Runtime.exceptionThrown") browser.errors.push(params.exceptionDetails.exception.description);
        if (id) browser.waiting.get(id)(error ? Promise.reject(new Error(error.message)) : result);
      }
    });
    const { targetId } = await browser.send("Target.createTarget", { url: "about:blank" });
    browser.sessionId = (await browser.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    await browser.send("Runtime.enable");
    await browser.send("Emulation.setDeviceMetricsOverride", { width: 1366, height: 768, deviceScaleFactor: 1, mobile: false });
    return browser;
  }

  send(method, params = {}) {
    const id = ++this.lastId;
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  async value(expression) {
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    if (exceptionDetails) throw new Error(`${expression}: ${exceptionDetails.exception.description}`);
    return result.value;
  }

  async until(expression) {
    for (const deadline = Date.now() + 120000; !(await this.value(expression).catch(() => false));) {
      if (Date.now() > deadline || this.errors.length) throw new Error(`waiting for ${expression}: ${this.errors}`);
      await new Promise((resolve) => setTimeout(resolve, 30));
    }
  }

  // Until the page has drawn all that it asked for.
  async settle() {
    for (let twice = 0; twice < 2; twice++) {
      await this.value("new Promise(requestAnimationFrame)").catch(() => {});
      await this.until("app.trace.about.whole && !app.timer && !app.loadLanes.busy() && !app.loadLines.busy() && !app.loadDetails.busy() && !app.loadSheets.busy()");
    }
  }

  async visit(url) {
    await this.send("Page.navigate", { url: "about:blank" });
    await this.until("!window.app");
    await this.send("Page.navigate", { url });
    await this.settle();
  }

  mouse(type, [x, y], more = {}) {
    return this.send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1, ...more });
  }

  async drag(from, to, modifiers = 0) {
    await this.mouse("mousePressed", from, { modifiers });
    if (to !== from) await this.mouse("mouseMoved", to, { modifiers, buttons: 1 });
    await this.mouse("mouseReleased", to, { modifiers });
    await this.settle();
  }

  // Takes a point or a selector.
  async click(target) {
    const point = typeof target !== "string" ? target : await this.value(`{ const node = document.querySelector(${JSON.stringify(target)});
      node.scrollIntoView({ block: "nearest" }); const box = node.getBoundingClientRect(); [box.x + Math.min(box.width / 2, 40), box.y + box.height / 2]; }`);
    await this.drag(point, point);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.send("Input.dispatchKeyEvent", { type: "keyDown", key, text: key === "Enter" ? "\r" : key.length === 1 ? key : "" });
      await this.send("Input.dispatchKeyEvent", { type: "keyUp", key });
    }
    await this.settle();
  }

  text(selector) {
    return this.value(`document.querySelector(${JSON.stringify(selector)}).innerText`);
  }

  // The point of the first row with that label, at a time.
  point(label, time) {
    return this.value(`{ const { timeline } = app, row = timeline.layout.rows.find((each) => each.label === ${JSON.stringify(label)});
      [timeline.x(${time}), timeline.canvas.getBoundingClientRect().y + timeline.top(row) + row.height / 2]; }`);
  }

  async screenshot(path, scheme = "light") {
    await this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
    await this.settle();
    fs.writeFileSync(path, (await this.send("Page.captureScreenshot")).data, "base64");
  }

  close() {
    this.child.kill();
  }
}

// Runs STEPS on the page at URL. Any error of the page's own fails them too.
exports.drive = async (url, steps) => {
  // If the browser dies, a step never ends, and node exits with nothing left to wait for.
  process.exitCode = 1;
  const browser = await Browser.open();
  try {
    await browser.visit(url);
    await steps(browser);
    if (browser.errors.length) throw new Error(browser.errors.join("\n"));
    process.exitCode = 0;
  } catch (error) {
    console.error(error);
  }
  browser.close();
};
