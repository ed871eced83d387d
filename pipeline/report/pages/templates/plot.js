// Draws {title, axis, log, note, levels: [[label, value]], lines: [{colour, time, runs, band: [mean, low, high], span}]}.
function appendElement(parent, tag, attributes = {}, text = "") {
  const child = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

function computeTicks(low, high, maxCount) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / maxCount));
  const step = unit * [1, 2, 5, 10].find(factor => (high - low) / (unit * factor) <= maxCount + 1e-9);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, n) => Number(((first + n) * step).toPrecision(12)));
}

function createScale(values, from, to, mayBeLog) {
  const finite = values.filter(Number.isFinite);
  let [low, high] = [Math.min, Math.max].map(extreme => finite.reduce((one, other) => extreme(one, other), finite[0] ?? 0));
  if (low === high) [low, high] = [low - 1, high + 1];
  const isLog = mayBeLog && low > 0 && high > 10 * low;
  const transformValue = isLog ? value => Math.log(Math.max(value, low)) : value => value;
  const toPixel = value => Number((from + ((to - from) * (transformValue(value) - transformValue(low))) / (transformValue(high) - transformValue(low))).toFixed(1));
  const decades = [0, 1, 2, 3, 4, 5, 6].flatMap(power => [1, 2, 5].map(digit => digit * 10 ** power));
  return [toPixel, isLog ? decades.filter(tick => low <= tick && tick <= high) : computeTicks(low, high, Math.min(7, Math.abs(to - from) / 40))];
}

// The index ranges over which `values` are finite, so that a mean or a band is not drawn across a gap.
function findSegments(values) {
  const segments = [];
  values.forEach((value, index) => {
    if (!Number.isFinite(value)) return;
    if (!Number.isFinite(values[index - 1])) segments.push([]);
    segments.at(-1).push(index);
  });
  return segments;
}

function drawPlot(svg, {title, axis, log, note, levels, lines}, seeds, onSelect) {
  // It is drawn at its size on the screen, so that its text is as large on a phone.
  const [left, right, top, bottom] = [58, svg.clientWidth - 16, 14, svg.clientHeight - 42];
  // With one checkpoint there is no curve: runs are plotted by seed, and the mean is a horizontal line.
  const hasOneCheckpoint = lines.every(line => line.time.length === 1);
  const [x, xTicks] = createScale(hasOneCheckpoint ? seeds ?? [0] : lines.flatMap(line => line.time), left + 6, right - 6, false);
  const values = lines.flatMap(line => (line.runs.length ? line.runs : line.band).flat());
  const [y, yTicks] = createScale([...values, ...levels.map(level => level[1])], bottom, top, log);
  svg.replaceChildren();
  for (const tick of yTicks) {
    appendElement(svg, "path", {class: tick === 0 ? "axis" : "grid", d: `M${left} ${y(tick)}H${right}`});
    appendElement(svg, "text", {x: left - 6, y: y(tick), dy: 4, "text-anchor": "end"}, String(tick).replace("-", "−"));
  }
  const ticks = hasOneCheckpoint ? xTicks.filter(tick => seeds?.includes(tick)) : xTicks;
  for (const tick of ticks) appendElement(svg, "text", {x: x(tick), y: bottom + 18, "text-anchor": "middle"}, tick);
  appendElement(svg, "text", {x: (left + right) / 2, y: bottom + 37, "text-anchor": "middle"}, hasOneCheckpoint ? (seeds ? "seed" : "") : axis);
  appendElement(svg, "text", {transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle"}, title);

  for (const {colour, time, runs, band: [mean, low, high], span} of lines) {
    const group = appendElement(svg, "g", {color: colour});
    const points = (values, indices) => indices.flatMap(index =>
      time.length === 1 ? [`${left},${y(values[index])}`, `${right},${y(values[index])}`] : `${x(time[index])},${y(values[index])}`);
    const formatPath = (values, indices = findSegments(values).flat()) => (indices.length ? `M${points(values, indices).join("L")}` : "");
    const opacity = hasOneCheckpoint ? 0.6 : Math.max(0.14, Math.min(0.6, 1.5 / Math.sqrt(runs.length)));
    if (span) appendElement(group, "rect", {class: "span", x: x(span[0]) - 4, width: x(span[1]) - x(span[0]) + 8, y: top, height: bottom - top});
    runs.forEach((run, index) => {
      const d = hasOneCheckpoint && Number.isFinite(run[0]) ? `M${x(seeds[index])} ${y(run[0])}h0` : formatPath(run);
      const path = appendElement(group, "path", {class: hasOneCheckpoint ? "run dot" : "run", "data-run": index, opacity, d});
      appendElement(path, "title", {}, `seed ${seeds[index]}`);
      path.onclick = () => onSelect(index);
    });
    for (const indices of findSegments(low)) {
      appendElement(group, "polygon", {class: "band", points: [...points(low, indices), ...points(high, indices).reverse()].join(" ")});
    }
    appendElement(group, "path", {class: "mean", "stroke-linecap": "round", d: findSegments(mean).map(indices => `${formatPath(mean, indices)}h0`).join("")});
  }
  if (note) appendElement(svg, "text", {x: right, y: top - 3, "text-anchor": "end"}, note);
  for (const [label, value] of levels) {
    appendElement(svg, "path", {class: "level", d: `M${left} ${y(value)}H${right}`});
    appendElement(svg, "text", {x: right, y: y(value), dy: -4, "text-anchor": "end"}, label);
  }
}
