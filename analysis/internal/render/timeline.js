
// Replaces the drawn timeline with one that zooms. Times are in seconds.
(async () => {
  const packed = document.getElementById("timeline-data");
  if (!packed || !window.DecompressionStream) return;
  const bytes = Uint8Array.from(atob(packed.textContent), c => c.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();

  const running = (list, unit) => { let sum = 0; return Float64Array.from(list ?? [], x => (sum += x) * unit); };
  const first = data.start / 1e6, span = data.span / 1e6;
  const numbers = running(data.numbers, 1), edges = [running(data.edges[0], 1e-6)];
  for (let p = 1; p < 5; p++) edges.push(edges[p - 1].map((t, i) => t + data.edges[p][i] / 1e6));
  // Cycles of several processes can overlap. reach[i] is the latest end of cycles 0 to i, sweeps included.
  let latest = 0;
  const reach = edges[4].map(t => (latest = Math.max(latest, t)));
  const nameOf = i => "gc " + numbers[i] + (data.pids ? ` (pid ${data.pids[i]})` : "");
  const lanes = data.lanes.length ? data.lanes : [{ quantity: "GC", series: [] }];
  for (const lane of lanes) {
    let low = lane.unit === "W" ? data.idle ?? Infinity : 0, high = -Infinity;
    for (const s of lane.series) {
      s.at = running(s.at, 1e-6);
      s.low = s.mean.map((m, i) => s.below[i] < 0 ? NaN : (m - s.below[i]) * s.step);
      s.high = s.mean.map((m, i) => (m + s.above[i]) * s.step);
      s.mean = s.mean.map(m => m * s.step);
      s.low.forEach((x, i) => { if (!isNaN(x)) { low = Math.min(low, x); high = Math.max(high, s.high[i]); } });
    }
    const room = (high - low || Math.abs(high) || 1) * (lane.unit === "W" ? 0.06 : 0.16);
    Object.assign(lane, { low: low === 0 ? 0 : low - room, high: high + room, height: lane.unit === "W" ? 210 : 76 });
  }

  // before returns the index of the last time that is not after t, or -1.
  const before = (times, t) => {
    let low = -1, high = times.length;
    while (high - low > 1) { const mid = (low + high) >> 1; if (times[mid] <= t) low = mid; else high = mid; }
    return low;
  };
  const ticks = (low, high, most) => {
    const least = (high - low) / most, power = 10 ** Math.floor(Math.log10(least)), all = [];
    const step = power * [1, 2, 5, 10].find(m => m * power >= least);
    const places = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
    for (let i = Math.ceil(low / step); i * step <= high; i++) all.push([i * step, (i * step + 0).toFixed(places)]);
    return all;
  };
  const element = (tag, parent, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));

  const figure = document.querySelector("#timeline figure"), view = document.createElement("div");
  const bar = element("div", view, { className: "bar" });
  const canvas = element("canvas", view, { role: "application", ariaLabel: "Timeline", tabIndex: 0 });
  const hint = "Drag across the plot to zoom, or press a cycle. Double-click for the whole run. " +
    "Keys: ← → move, ↑ ↓ go from cycle to cycle, + − zoom, Home shows all, Esc returns to the table.";
  const readout = element("p", view, { id: "readout", className: "note", textContent: hint });
  const key = (name, background, className) => {
    const entry = element("span", bar);
    element("i", entry, { className }).style.background = background;
    entry.append(name);
  };
  [[1, "mark"], [0, "pause"], [3, "sweep"]]
    .forEach(([p, name]) => data.edges[p + 1]?.some(x => x > 0) && key(name, data.tints[p], ""));
  const dashes = "repeating-linear-gradient(90deg, var(--grey) 0 4px, #0000 4px 7px)";
  if (data.idle !== null) key("idle power", dashes, "line");
  for (const lane of lanes.filter(l => l.series.length > 1)) {
    lane.series.slice(0, 4).forEach(s => key(s.name, s.ink, "line"));
  }
  figure.replaceWith(view);

  const g = canvas.getContext("2d"), left = 56, gap = 12;
  let from = first, to = first + span, width = 1, drag = null, picked = -1;
  // A canvas does not know the variables of CSS.
  const paint = ink => getComputedStyle(canvas).getPropertyValue(ink.slice(4, -1)) || ink;
  const x = t => left + (t - from) / (to - from) * width, timeAt = px => from + (px - left) / width * (to - from);

  // A column of pixels is tinted by how much of it a phase covers.
  function shade(phases, top, height) {
    const cover = new Float64Array(width);
    for (let i = before(reach, from) + 1; i < numbers.length && edges[0][i] < to; i++) {
      for (const p of phases) {
        const a = Math.max(0, x(edges[p][i]) - left), b = Math.min(width, x(edges[p + 1][i]) - left);
        for (let c = Math.floor(a); c < b; c++) cover[c] += Math.min(b, c + 1) - Math.max(a, c);
      }
    }
    g.fillStyle = paint(data.tints[phases[0]]);
    cover.forEach((part, c) => { g.globalAlpha = Math.min(1, part); g.fillRect(left + c, top, 1, height); });
    g.globalAlpha = 1;
  }

  // Points within one column of pixels are merged, keeping their extremes.
  function curve(s, y) {
    const line = new Path2D(), band = new Path2D();
    let pen = false;
    for (let i = Math.max(0, before(s.at, from)); i < s.at.length - 1 && s.at[i] < to;) {
      if (isNaN(s.low[i])) { pen = false; i++; continue; }
      const a = Math.max(left, x(s.at[i]));
      let low = Infinity, high = -Infinity, sum = 0, time = 0;
      do {
        const length = s.at[i + 1] - s.at[i] || 1e-9;
        low = Math.min(low, s.low[i]); high = Math.max(high, s.high[i]); sum += s.mean[i] * length; time += length;
        i++;
      } while (i < s.at.length - 1 && !isNaN(s.low[i]) && x(s.at[i + 1]) < Math.floor(a) + 2);
      const b = Math.min(left + width, x(s.at[i]));
      band.rect(a, y(high), Math.max(1, b - a), y(low) - y(high));
      line[pen ? "lineTo" : "moveTo"](a, y(sum / time));
      line.lineTo(b, y(sum / time));
      pen = true;
    }
    g.fillStyle = g.strokeStyle = paint(s.ink);
    g.globalAlpha = 0.3; g.fill(band);
    g.globalAlpha = 1; g.stroke(line);
  }

  function write(text, px, py, align, ink = "var(--grey)") {
    Object.assign(g, { textAlign: align, fillStyle: paint(ink) }).fillText(text, px, py);
  }
  function rule(px, py, w, h, ink = "var(--grey)") {
    Object.assign(g, { fillStyle: paint(ink) }).fillRect(Math.round(px), Math.round(py), w, h);
  }

  function drawLane(lane, top) {
    const bottom = top + lane.height, y = v => bottom - (v - lane.low) / (lane.high - lane.low) * lane.height;
    for (const [value, label] of lane.unit ? ticks(lane.low, lane.high, Math.max(4, lane.height / 28)) : []) {
      rule(left, y(value), width, 1, "var(--rule)");
      write(label, left - 6, y(value), "right");
    }
    for (const phases of [[3], [1], [0, 2]]) shade(phases, top, lane.height);
    const hasIdle = lane.unit === "W" && data.idle !== null;
    for (let px = 0; hasIdle && px < width - 4; px += 7) rule(left + px, y(data.idle), 4, 1);
    for (const s of lane.series) curve(s, y);
    rule(left - 1, top, 1, lane.height);
    rule(left - 1, bottom, width + 1, 1);
    g.save();
    g.translate(8, top + lane.height / 2);
    g.rotate(-Math.PI / 2);
    write(lane.quantity + (lane.unit ? ` (${lane.unit})` : ""), 0, 0, "center", "var(--ink)");
    g.restore();
  }

  const isInView = i => edges[3][i] >= from && edges[0][i] <= to;
  const columnsOf = i => [Math.max(left, x(edges[0][i])), Math.min(left + width, x(edges[3][i]))];

  // The cycle that was picked has a frame, and is the only one with a name.
  function markPicked(bottom) {
    const [a, b] = columnsOf(picked), half = g.measureText(nameOf(picked)).width / 2;
    g.save();
    Object.assign(g, { strokeStyle: paint("var(--red)"), lineWidth: 1.5 }).strokeRect(a, 18, b - a, bottom - 18);
    g.restore();
    write(nameOf(picked), Math.min((a + b) / 2, left + width - half), 9, "center", "var(--red)");
  }

  function nameCycles() {
    for (let i = before(reach, from) + 1, free = 0; i < numbers.length && edges[0][i] < to; i++) {
      const [a, b] = columnsOf(i);
      if (b - a <= 56) continue;
      const half = g.measureText(nameOf(i)).width / 2, middle = (a + b) / 2;
      if (middle - half < free) continue;
      write(nameOf(i), middle, 10, "center", "var(--ink)");
      free = middle + half + 6;
    }
  }

  function draw() {
    const ratio = window.devicePixelRatio, height = lanes.reduce((sum, lane) => sum + lane.height + gap, 50);
    width = Math.max(1, view.clientWidth - left - 8);
    Object.assign(canvas, { width: view.clientWidth * ratio, height: height * ratio });
    Object.assign(canvas.dataset, { from, to, picked: picked < 0 ? "" : nameOf(picked) });
    g.scale(ratio, ratio);
    g.font = '12px "Liberation Sans", Arial, sans-serif';
    g.textBaseline = "middle";
    let top = 6;
    for (const lane of lanes) { drawLane(lane, top + gap); top += lane.height + gap; }
    for (const [t, label] of ticks(from, to, Math.max(3, width / 75))) {
      rule(x(t), top, 1, 5);
      write(label, Math.min(x(t), left + width + 8 - g.measureText(label).width / 2), top + 14, "center");
    }
    write(data.label, left + width / 2, top + 34, "center", "var(--ink)");
    if (isInView(picked)) markPicked(top); else nameCycles();
    if (drag) { g.fillStyle = "#0072b233"; g.fillRect(drag.start, 6 + gap, drag.end - drag.start, top - 6 - gap); }
  }

  function show(start, end) {
    const length = Math.min(span, Math.max(end - start, 2e-5));
    from = Math.max(first, Math.min(first + span - length, (start + end - length) / 2));
    to = from + length;
    draw();
  }
  const zoom = (factor, at = (from + to) / 2) => show(at - (at - from) * factor, at + (to - at) * factor);
  const pan = part => show(from + part * (to - from), to + part * (to - from));
  const showAll = () => show(first, first + span);
  function showCycle(i) {
    if (!(i in numbers)) return;
    const start = edges[0][i], end = edges[3][i];
    picked = i;
    show(start - (end - start) / 2, end + (end - start) / 2);
  }
  // step goes on from the marked cycle, or from the left edge if that one is out of sight.
  const step = by => showCycle(isInView(picked) ? picked + by : Math.max(0, before(edges[0], from) + (by > 0)));
  // cyclesAt lists the cycles that are under way, the one that started last first.
  const cyclesAt = t => {
    const found = [];
    for (let i = before(edges[0], t); i >= 0 && reach[i] >= t; i--) if (t <= edges[3][i]) found.push(i);
    return found;
  };

  const controls = element("span", bar, { className: "controls" });
  for (const [textContent, title, onclick] of [
    ["←", "Earlier", () => pan(-0.5)], ["→", "Later", () => pan(0.5)], ["+", "Zoom in", () => zoom(1 / 3)],
    ["−", "Zoom out", () => zoom(3)], ["Whole run", "Whole run", showAll],
  ]) element("button", controls, { type: "button", textContent, title, ariaLabel: title, onclick, tabIndex: -1 });

  const within = event => Math.max(left, Math.min(left + width, event.offsetX));
  canvas.onpointerdown = event => {
    drag = { start: within(event), end: within(event) };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointercancel = () => { drag = null; draw(); };
  canvas.onpointerup = () => {
    if (!drag) return;
    const [a, b] = [drag.start, drag.end].sort((p, q) => p - q), [i = -1] = cyclesAt(timeAt(a));
    drag = null;
    if (b - a > 4) show(timeAt(a), timeAt(b));
    else if (i >= 0) showCycle(i);
    else draw();
  };
  canvas.onpointermove = event => {
    if (drag) { drag.end = within(event); draw(); }
    const t = timeAt(within(event)), parts = [t.toFixed(to - from < 1 ? 5 : 3) + " s", ...cyclesAt(t).map(nameOf)];
    for (const lane of lanes) for (const s of lane.series) {
      const j = before(s.at, t);
      if (j >= 0 && !isNaN(s.low[j])) parts.push(`${s.name} ${Number(s.mean[j].toPrecision(4))} ${lane.unit}`);
    }
    readout.textContent = parts.join(" · ");
  };
  canvas.onpointerleave = () => { readout.textContent = hint; };
  canvas.ondblclick = showAll;
  canvas.onkeydown = event => {
    const act = {
      ArrowLeft: () => pan(-0.25), ArrowRight: () => pan(0.25), ArrowUp: () => step(-1), ArrowDown: () => step(1),
      "+": () => zoom(1 / 2), "=": () => zoom(1 / 2), "-": () => zoom(2), Home: showAll,
      Escape: () => document.querySelector('#cycles [tabindex="0"]')?.focus(),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  };
  // A pinch on a touchpad arrives as a wheel with Ctrl. A plain wheel scrolls the page.
  canvas.addEventListener("wheel", event => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 100))), timeAt(within(event)));
  }, { passive: false });
  document.addEventListener("pick", event => {
    const [number, start] = event.detail.split(" ").map(Number);
    showCycle(numbers.findIndex((n, i) => n === number && Math.abs(edges[0][i] - start) < 1e-5));
    canvas.focus({ preventScroll: true });
    view.scrollIntoView({ block: "nearest" });
  });
  window.addEventListener("resize", draw);
  for (const media of ["(prefers-color-scheme: dark)", "print"]) matchMedia(media).onchange = draw;
  draw();
})();
