// Draws the history that replay.py made. Users' text reaches the page only as textContent or ink.
"use strict";

const byId = (id) => document.getElementById(id);
const past = JSON.parse(byId("history").textContent);
const { nodes, changes, times } = past;
const [slider, canvas] = [byId("time"), byId("field")];
const pen = canvas.getContext("2d");
const everyNode = [...nodes.x.keys()];
const [BLUE, RED, BLACK] = ["#0072B2", "#D55E00", "#000000"];
const FRAME_MS = 50;
const TRAIL_FRAMES = 30;

// The state: for each kind and node, the row of `changes` that holds now, or -1.

const rows = {};
const applied = {};
let frame = Infinity;

function seek(target) {
  for (const [kind, table] of Object.entries(changes)) {
    if (target < frame) {
      rows[kind] = new Int32Array(everyNode.length).fill(-1);
      applied[kind] = 0;
    }
    for (let row = applied[kind]; table.frame[row] <= target; row = ++applied[kind]) {
      rows[kind][table.node[row]] = table.on[row] ? row : -1;
    }
  }
  frame = target;
}

const has = (kind, node) => rows[kind][node] >= 0;
const peer = (kind, node) => changes[kind].peer[rows[kind][node]] ?? null;
const place = (kind, node) => [changes[kind].x[rows[kind][node]], changes[kind].y[rows[kind][node]]];
const truth = (node) => (has("moved", node) ? place("moved", node) : [nodes.x[node], nodes.y[node]]);
const distance = ([x, y], [toX, toY]) => Math.hypot(toX - x, toY - y);
const heightOf = (node) => changes.estimate.z[rows.estimate[node]] ?? past.assumedHeight ?? nodes.z[node];
const errorOf = (node) =>
  Math.hypot(distance(truth(node), place("estimate", node)), heightOf(node) - nodes.z[node]);
const isHead = (node) => peer("head", node) === node;
const isEnd = (node) => isHead(node) || past.endRoles.includes(nodes.role[node]);
const isRouted = (node) => (peer("route", node) ?? Infinity) < everyNode.length;
const happens = (kind) => changes[kind].on.includes(true);

/** A path's corners between two times, the last being where it is then; null where it is absent. */
function stretch(path, from, to) {
  const at = (time) => {
    const row = path.t.findLastIndex((t) => t <= time);
    if (row < 0 || path.x[row] === null) return null;
    if (path.x[row + 1] == null) return [path.x[row], path.y[row]];
    const done = (time - path.t[row]) / (path.t[row + 1] - path.t[row]);
    return [path.x, path.y].map((axis) => axis[row] + done * (axis[row + 1] - axis[row]));
  };
  const between = path.t.flatMap((t, row) =>
    t > from && t < to ? [path.x[row] === null ? null : [path.x[row], path.y[row]]] : [],
  );
  return [at(from), ...between, at(to)];
}

// The view

const [west, south, east, north] = past.extent;
const view = { x: (west + east) / 2, y: (south + north) / 2, zoom: 1 };
canvas.style.aspectRatio = Math.max((east - west) / (north - south), 1);

const fit = () => Math.min(canvas.clientWidth / (east - west), canvas.clientHeight / (north - south));
let scale, middleX, middleY;
const onScreen = ([x, y]) => [middleX + (x - view.x) * scale, middleY - (y - view.y) * scale];
const onField = ({ offsetX, offsetY }) => [
  view.x + (offsetX - middleX) / scale,
  view.y - (offsetY - middleY) / scale,
];

const corners = (count, radii) =>
  Array.from({ length: count }, (_, corner) => {
    const [angle, radius] = [(2 * Math.PI * corner) / count, radii[corner % radii.length]];
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
const [DOT, TRIANGLE, DIAMOND] = [corners(10, [1]), corners(3, [1.5]), corners(4, [1.3])];
const [STAR, CROSS] = [corners(10, [1.5, 0.65]), corners(8, [0.25, 1.5])];

function marks(points, shape, size, fill, edge) {
  [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [fill, edge, 1];
  for (const [x, y] of points.map(onScreen)) {
    pen.beginPath();
    for (const [right, down] of shape) pen.lineTo(x + right * size, y + down * size);
    pen.closePath();
    if (fill) pen.fill();
    if (edge) pen.stroke();
  }
}

function line(points, colour, width) {
  [pen.strokeStyle, pen.lineWidth, pen.lineJoin] = [colour, width, "round"];
  pen.beginPath();
  points.forEach((point, n) => point && pen[points[n - 1] ? "lineTo" : "moveTo"](...onScreen(point)));
  pen.stroke();
}

function label(text, x, y) {
  [pen.font, pen.fillStyle, pen.strokeStyle, pen.lineWidth] = ["12px system-ui", BLACK, "#fff", 3];
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

function traveller(path, colour, shape, named) {
  const trail = stretch(path, times[Math.max(frame - TRAIL_FRAMES, 0)], times[frame]);
  line(trail, "#fff", 5);
  line(trail, colour, 2.5);
  if (!trail.at(-1)) return;
  marks([trail.at(-1)], shape, 7, colour, BLACK);
  const [x, y] = onScreen(trail.at(-1));
  if (named) label(path.name, x + 10, y - 6);
}

function clusterColour(node) {
  const head = peer("head", node);
  return past.groupColours[past.headColours[head] ?? (head ?? 0) % past.groupColours.length];
}

const where = (test) => everyNode.filter(test);
const isPlain = (node) => !nodes.anchor[node] && !has("died", node);

// Each layer: its key, whether this run has it, and how it is drawn. Later ones lie on top.
const LAYERS = [
  ["─ Routes", happens("route"), (dot) => {
    for (const node of where(isRouted)) {
      line([truth(node), truth(peer("route", node))], clusterColour(node), dot / 3);
    }
  }],
  ["• Estimates", happens("estimate"), (dot) => {
    const found = where((node) => has("estimate", node) && !nodes.anchor[node]);
    for (const node of found) line([truth(node), place("estimate", node)], RED, dot / 3);
    marks(found.map((node) => place("estimate", node)), DOT, 0.6 * dot, RED);
  }, RED],
  ["● Nodes", true, (dot) => marks(where(isPlain).map(truth), DOT, dot, "#b5b5b5"), "#b5b5b5"],
  ["● Promoted", happens("promoted"), (dot) => {
    marks(where((node) => isPlain(node) && has("promoted", node)).map(truth), DOT, dot, BLUE);
  }, BLUE],
  ["▲ Anchors", nodes.anchor.includes(true), (dot) => {
    marks(where((node) => nodes.anchor[node] && !has("died", node)).map(truth), TRIANGLE, dot, BLACK);
  }],
  ["✕ Dead", happens("died"), (dot) => {
    marks(where((node) => has("died", node)).map(truth), CROSS, 1.2 * dot, BLACK);
  }],
  ["☆ Heads, sinks", happens("head") || nodes.role.some((role) => past.endRoles.includes(role)), (dot) => {
    const ends = where((node) => isEnd(node) && !has("died", node));
    marks(ends.map(truth), STAR, ends.length > 50 ? 1.6 * dot : 7, "#fff", BLACK);
  }],
  ["● Animals", past.animals.length, () => {
    const colours = past.animalColours;
    past.animals.forEach((path, n) => traveller(path, colours[n % colours.length], DOT, past.animals.length <= 12));
  }, past.animalColours[0]],
  ["◆ UAVs", past.uavs.length, () => past.uavs.forEach((path) => traveller(path, "#333", DIAMOND, true))],
]
  .filter(([, present]) => present)
  .map(([key, , draw, colour]) => {
    const [holder, box, sign] = ["label", "input", "span"].map((tag) => document.createElement(tag));
    Object.assign(box, { type: "checkbox", checked: true, onchange: show });
    [sign.textContent, sign.style.color] = [key[0], colour ?? BLACK];
    holder.append(box, sign, key.slice(1));
    byId("layers").append(holder);
    return { box, draw };
  });

function drawCells() {
  const [left, bottom, right, top] = past.cells.bounds;
  for (let column = 0; column <= past.cells.columns; column++) {
    const x = left + ((right - left) * column) / past.cells.columns;
    line([[x, bottom], [x, top]], "#e2e2e2", 1);
  }
  for (let row = 0; row <= past.cells.rows; row++) {
    const y = bottom + ((top - bottom) * row) / past.cells.rows;
    line([[left, y], [right, y]], "#e2e2e2", 1);
  }
}

function drawScaleBar() {
  const metres = 10 ** Math.floor(Math.log10(middleX / 2 / scale));
  const y = 2 * middleY - 8;
  pen.fillStyle = BLACK;
  pen.fillRect(8, y, metres * scale, 2);
  label(metres >= 1000 ? `${metres / 1000} km` : `${metres} m`, 14 + metres * scale, y + 4);
}

function show() {
  seek(slider.valueAsNumber);
  [scale, middleX, middleY] = [fit() * view.zoom, canvas.clientWidth / 2, canvas.clientHeight / 2];
  [canvas.width, canvas.height] = [middleX, middleY].map((half) => 2 * half * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  if (past.cells) drawCells();
  const dot = Math.min(Math.max((0.25 * middleX * view.zoom) / Math.sqrt(everyNode.length), 0.7), 5);
  for (const { box, draw } of LAYERS) if (box.checked) draw(dot);
  if (past.isMap) drawScaleBar();
  byId("clock").textContent = clock(times[frame]);
  byId("status").textContent = status();
  for (const plot of document.querySelectorAll(".plot")) {
    plot.firstChild.style.left = `${100 * Math.min(times[frame] / plot.dataset.span, 1)}%`;
  }
}

// Words

function clock(seconds) {
  if (seconds < 600) return `${seconds.toFixed(times.at(-1) < 60 ? 3 : 1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  const hours = Math.floor(minutes / 60);
  return hours < 120 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

function status() {
  const seekers = where((node) => !nodes.anchor[node]);
  const found = seekers.filter((node) => has("estimate", node));
  const error = found.reduce((sum, node) => sum + errorOf(node), 0) / found.length;
  return [
    happens("estimate") && `localized: ${found.length} of ${seekers.length}`,
    found.length && `mean error: ${error.toFixed(1)} m`,
    happens("promoted") && `promoted: ${where((node) => has("promoted", node)).length}`,
    happens("head") && `heads: ${where(isHead).length}`,
    happens("route") && `routed: ${where(isRouted).length}`,
    `alive: ${where((node) => !has("died", node)).length}`,
  ].filter(Boolean).join(" · ");
}

function describe(node) {
  const name = nodes.name[node] === null ? "" : ` (${nodes.name[node]})`;
  return [
    `Node ${node}${name}: ${nodes.role[node]}${nodes.anchor[node] ? ", anchor" : ""}`,
    past.isMap && `at (${truth(node).concat(past.flat ? [] : [nodes.z[node]]).join(", ")})`,
    has("estimate", node) && `estimate ${errorOf(node).toFixed(1)} m off`,
    peer("head", node) !== null && `head ${peer("head", node)}`,
    peer("route", node) !== null && `parent ${peer("route", node)}`,
    has("died", node) && "dead",
  ].filter(Boolean).join(" · ");
}

// Controls

let player = null;

function play(on) {
  clearInterval(player);
  player = on ? setInterval(step, FRAME_MS) : null;
  byId("play").textContent = on ? "Pause" : "Play";
}

function step() {
  slider.value = frame + 1;
  show();
  if (frame === times.length - 1) play(false);
}

byId("play").onclick = () => {
  if (frame === times.length - 1) slider.value = 0;
  show();
  play(player === null);
};
slider.oninput = window.onresize = show;

canvas.onpointermove = (event) => {
  if (event.buttons && view.zoom > 1) {
    view.x -= event.movementX / scale;
    view.y += event.movementY / scale;
    show();
  }
  const pointer = onField(event);
  const gaps = everyNode.map((node) => distance(truth(node), pointer));
  byId("details").textContent = describe(gaps.indexOf(gaps.reduce((a, b) => Math.min(a, b))));
};
canvas.ondblclick = (event) => {
  view.zoom = Math.max(view.zoom * (event.shiftKey ? 0.5 : 2), 1);
  [view.x, view.y] = view.zoom > 1 ? onField(event) : [(west + east) / 2, (south + north) / 2];
  show();
};
for (const plot of document.querySelectorAll(".plot")) {
  plot.onclick = (event) => {
    slider.value = times.findLastIndex((t) => t <= (event.offsetX / plot.clientWidth) * plot.dataset.span);
    show();
  };
}

const quarter = times[Math.floor(times.length / 4)];
byId("pace").hidden = quarter > 0.2 * times.at(-1);
byId("pace").textContent = `The first quarter of the slider is the first ${clock(quarter)} of the run.`;
show();
