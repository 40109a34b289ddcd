// Zoom and search. Names reach this script only as data, and leave it only as text.
"use strict";
const CHARACTER_WIDTH = 7.3;
const byId = (id) => document.getElementById(id);
const frames = [...byId("frames").children].map((group) => ({
  group,
  rect: group.querySelector("rect"),
  label: group.querySelector("text"),
  name: group.dataset.name,
  start: Number(group.dataset.start),
  weight: Number(group.dataset.weight),
}));
const all = frames[0];
const left = all.rect.x.baseVal.value;
const fullWidth = all.rect.width.baseVal.value;
let searchResult = "";

function fit(name, width) {
  const room = Math.floor((width - 6) / CHARACTER_WIDTH);
  if (name.length <= room) return name;
  return room < 3 ? "" : name.slice(0, room - 1) + "\u2026";
}

function zoom(target) {
  const scale = fullWidth / target.weight;
  for (const frame of frames) {
    const from = Math.max(frame.start, target.start);
    const to = Math.min(frame.start + frame.weight, target.start + target.weight);
    frame.group.style.display = to > from ? "" : "none";
    if (to <= from) continue;
    const x = left + (from - target.start) * scale;
    frame.rect.setAttribute("x", x);
    frame.rect.setAttribute("width", (to - from) * scale);
    frame.label.setAttribute("x", x + 3);
    frame.label.textContent = fit(frame.name, (to - from) * scale);
    frame.group.classList.toggle("below", frame.rect.y.baseVal.value > target.rect.y.baseVal.value);
  }
  byId("reset").textContent = target === all ? "" : "Reset zoom";
}

function matcher(pattern) {
  try {
    const expression = new RegExp(pattern);
    return (name) => expression.test(name);
  } catch {
    return (name) => name.includes(pattern);
  }
}

// Frames are in drawing order, parents first, so one inside an earlier match adds no weight.
function search(pattern) {
  const matches = matcher(pattern);
  let weight = 0;
  let covered = 0;
  for (const frame of frames) {
    const found = pattern !== "" && frame !== all && matches(frame.name);
    frame.group.classList.toggle("found", found);
    if (found && frame.start >= covered) {
      weight += frame.weight;
      covered = frame.start + frame.weight;
    }
  }
  searchResult = pattern && `${pattern}: ${((100 * weight) / all.weight).toFixed(2)}%`;
  byId("status").textContent = searchResult;
}

const ask = () => search(prompt("Search, by regular expression:") ?? "");

for (const frame of frames) {
  frame.group.onclick = () => zoom(frame);
  frame.group.onmouseover = () => (byId("status").textContent = frame.group.firstChild.textContent);
  frame.group.onmouseout = () => (byId("status").textContent = searchResult);
}
byId("search").textContent = "Search (/)";
byId("search").onclick = ask;
byId("reset").onclick = () => zoom(all);
window.onkeydown = (event) => {
  if (event.key === "/") ask();
  if (event.key === "Escape") zoom(all);
};
