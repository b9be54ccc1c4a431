
// The flame graph. Only the frames that are wide enough to see at the present zoom are elements of the page.
const [flame, strip, search, found, pointed, deeper, next, whole] =
  ["flame", "strip", "search", "found", "pointed", "deeper", "next", "whole"].map(id => document.getElementById(id));
const data = JSON.parse(document.getElementById("frames").textContent), sheet = flame.firstChild;
// These are the least widths of a frame, of what is lit, and of a label, in pixels.
const narrowestFrame = 2, markWidth = 4, narrowestLabel = 28;

// A frame's left and width are fractions of the whole graph, and end is where its next callee would start.
const latestAtDepth = [];
const frames = data.depth.map((depth, i) => {
  const [name, label, detail, classes] = [data.name, data.label, data.detail, data.class].map(of => data.texts[of[i]]);
  const parent = latestAtDepth[depth - 1], a = data.a[i], b = data.b[i], left = parent?.end ?? 0;
  const frame = { name, label, detail, classes, depth, parent, children: [], a, b, width: a + b, left, end: left };
  if (parent) {
    parent.children.push(frame);
    parent.end += frame.width;
  }
  return latestAtDepth[depth] = frame;
});
const root = frames[0], widestFirst = list => list.toSorted((x, y) => y.width - x.width);
const pathTo = frame => frame ? [...pathTo(frame.parent), frame] : [];

// zooms has the frames that were zoomed to, and the last of them fills the width. cursor is the graph's tab stop.
// lit has the lit frames, widest first, and litOrAbove has their callers too. boxes maps frames to their elements.
let zooms = [root], cursor = root, lit = new Set(), litOrAbove = new Set(), visits = 0, boxes = new Map();
const nearestDrawn = frame => pathTo(frame).findLast(frame => boxes.has(frame));

function place(element, left, width) {
  Object.assign(element.style, { left: `${100 * Math.min(left, 1 - width)}%`, width: `${100 * width}%` });
  return element;
}

function draw() {
  const view = zooms.at(-1), pixels = Math.max(sheet.clientWidth, markWidth), mark = markWidth / pixels;
  const hadFocus = flame.contains(document.activeElement), markEnds = [];
  const addBox = (frame, left, width, isLit) => {
    const box = Object.assign(document.createElement("button"), {
      frame, tabIndex: -1, className: `frame ${frame.classes} ${isLit ? "lit" : ""}`,
      title: `${frame.name}: ${frame.detail}`, textContent: width * pixels < narrowestLabel ? "" : frame.label,
    });
    box.style.setProperty("--depth", frame.depth);
    boxes.set(frame, place(box, left, width));
  };
  const addTree = frame => {
    const left = (frame.left - view.left) / view.width, width = frame.width / view.width;
    if (width * pixels >= (litOrAbove.has(frame) ? markWidth : narrowestFrame)) {
      addBox(frame, left, width, lit.has(frame));
      frame.children.forEach(addTree);
    } else if (litOrAbove.has(frame) && left >= (markEnds[frame.depth] ?? 0)) {
      addBox(frame, left, mark, true); // This mark also stands for the narrow frames that it covers.
      markEnds[frame.depth] = left + mark;
    }
  };
  boxes = new Map();
  pathTo(view.parent).forEach(frame => addBox(frame, 0, 1, lit.has(frame)));
  addTree(view);
  sheet.replaceChildren(...boxes.values());
  sheet.style.setProperty("--rows", 1 + Math.max(...[...boxes.keys()].map(frame => frame.depth)));
  drawStrip(view, pixels);
  whole.ariaDisabled = view === root;
  next.ariaDisabled = lit.size === 0;
  moveTo(cursor, hadFocus);
  showCue();
}

// drawStrip draws one tick for lit frames that touch each other.
function drawStrip(view, pixels) {
  const ticks = [];
  for (const frame of frames.filter(frame => lit.has(frame))) {
    const [left, right] = [frame.left, frame.left + frame.width].map(x => (x - view.left) / view.width);
    const last = ticks.at(-1);
    if (right <= 1e-6 || left >= 1 - 1e-6) continue;
    if (last && left <= last.right + 1 / pixels) last.right = Math.max(last.right, right);
    else ticks.push({ left, right: Math.max(right, left + 1 / pixels) });
  }
  strip.style.width = `${pixels}px`;
  strip.replaceChildren(...ticks.map(({ left, right }) =>
    place(document.createElement("i"), Math.max(0, left), Math.min(1, right) - Math.max(0, left))));
}

function showCue() {
  deeper.style.visibility = flame.scrollTop + flame.clientHeight < sheet.offsetHeight ? "visible" : "hidden";
}

// moveTo puts the cursor on a frame, and scrolls the graph to it. A caller stands in for a frame that is not drawn.
function moveTo(frame, focus) {
  const [old, box] = [cursor, frame].map(frame => boxes.get(nearestDrawn(frame)));
  const top = box.offsetTop - flame.scrollTop;
  cursor = frame;
  old.tabIndex = -1;
  old.classList.remove("current");
  box.tabIndex = 0;
  box.classList.toggle("current", cursor !== root);
  pointed.textContent = box.title;
  if (top < 0 || top + 2 * box.offsetHeight > flame.clientHeight) {
    flame.scrollTop = box.offsetTop - flame.clientHeight / 2;
  }
  if (focus) {
    box.focus({ preventScroll: true });
    box.scrollIntoView({ block: "nearest" });
  }
}

// zoomTo fills the width with a frame. A frame whose work was all matched with its caller's has no width.
function zoomTo(frame) {
  const view = pathTo(frame).findLast(frame => frame.width > 0), path = pathTo(view.parent);
  zooms = [...zooms.filter(zoom => path.includes(zoom)), view];
  draw();
}

// light shows the whole graph with the given frames lit, and puts the cursor on the widest of them.
function light(list, sentence) {
  lit = new Set(widestFirst(list));
  litOrAbove = new Set(lit);
  for (const frame of litOrAbove) if (frame.parent) litOrAbove.add(frame.parent);
  [cursor = root] = lit;
  visits = 0;
  found.textContent = sentence;
  zoomTo(root);
}

// visitNext zooms in until the next lit frame has a tenth of the width.
function visitNext() {
  if (lit.size === 0) return;
  const turn = visits++ % lit.size;
  cursor = [...lit][turn];
  zoomTo(pathTo(cursor).find(frame => frame.width <= 10 * cursor.width));
  pointed.prepend(`${turn + 1} of ${lit.size.toLocaleString("en")} · `);
  pointed.scrollIntoView({ block: "nearest" });
}

const count = list => `${list.length.toLocaleString("en")} ${list.length === 1 ? "frame" : "frames"}`;
const percent = x => x > 0 && x < 0.001 ? "under 0.1%" : `${(100 * x).toFixed(1)}%`;

search.oninput = () => {
  const text = search.value.trim().toLowerCase();
  for (const row of document.querySelectorAll("tr[aria-current]")) row.ariaCurrent = null;
  if (!text) return light([], "");
  const matches = frame => frame !== root && frame.name.toLowerCase().includes(text), list = frames.filter(matches);
  // A match below another is part of that one's weight.
  const weight = (frame, side) =>
    matches(frame) ? frame[side] : frame.children.reduce((sum, child) => sum + weight(child, side), 0);
  const [a, b] = ["a", "b"].map(side => percent(weight(root, side) / root[side]));
  light(list, list.length ? `Found ${count(list)}: ${a} of A and ${b} of B, with callees.` : "No function matches.");
};
search.onkeydown = event => { if (event.key === "Enter") visitNext(); };
next.onclick = visitNext;
whole.onclick = () => zoomTo(root);

function lightRow(row) {
  const list = data.changes[row.dataset.key].map(i => frames[i]);
  search.value = "";
  light(list, `Lit: ${count(list)} of ${row.querySelector("code").textContent}.`);
}

// If the window has no room for both the row and the graph, the focus follows to the graph.
document.addEventListener("pick", () => {
  const row = document.querySelector("tr[aria-current]");
  lightRow(row);
  pointed.scrollIntoView({ block: "nearest" });
  found.scrollIntoView({ block: "nearest" });
  const { top, bottom } = row.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) moveTo(cursor, true);
});

sheet.onmousemove = ({ target }) => { if (target.frame) pointed.textContent = target.title; };
sheet.onclick = ({ target }) => { if (target.frame) zoomTo(cursor = target.frame); };
flame.onkeydown = event => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const drawn = [...boxes.keys()], here = nearestDrawn(cursor);
  const row = drawn.filter(frame => frame.depth === here.depth), at = row.indexOf(here);
  const moves = {
    ArrowLeft: row[at - 1], ArrowRight: row[at + 1], Home: row[0], End: row.at(-1),
    ArrowUp: here.parent, ArrowDown: widestFirst(drawn.filter(frame => frame.parent === here))[0],
  };
  if (event.key in moves) moveTo(moves[event.key] ?? here, true);
  else if (event.key === "Escape") zoomTo(zooms.at(-2) ?? root);
  else return;
  event.preventDefault();
};
flame.onscroll = showCue;
window.addEventListener("resize", draw);

// The page opens with the change of its answer lit.
const answerRow = document.querySelector("#changes .largest");
if (answerRow) {
  answerRow.ariaCurrent = "true";
  lightRow(answerRow);
} else {
  draw();
}
