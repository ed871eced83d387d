// Animates each .player on the page, while it is in view. Its scene is as rlfa/scenes describes it.
const [WIDTH, HEIGHT, HEADER, MARGIN, HEADING_LENGTH] = [688, 384, 40, 24, 2];
const [BACKGROUND, AGENT, RIVAL] = ["#182228", "#56b4e9", "#e69f00"];

function decompressJson(text) {
  const bytes = Uint8Array.from(atob(text), character => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function strokeLine(context, points, width) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  context.lineWidth = Math.max(width, 1);
  context.stroke();
}

function drawText(context, text, x, y, height, align, colour, maxWidth) {
  Object.assign(context, {fillStyle: colour, textAlign: align, font: `600 ${height}px system-ui, sans-serif`});
  context.fillText(text, x, y, maxWidth);
}

const SHAPES = {
  disc(context, [[x, y]], radius, {heading}) {
    if (heading !== null) {
      const [angle, length] = [(heading * Math.PI) / 180, HEADING_LENGTH * radius];
      strokeLine(context, [[x, y], [x + length * Math.cos(angle), y - length * Math.sin(angle)]], radius / 3);
    }
    context.beginPath();
    context.arc(x, y, Math.max(radius, 1), 0, 2 * Math.PI);
    context.fill();
  },
  line: strokeLine,
  polygon(context, points) {
    context.beginPath();
    for (const point of points) context.lineTo(...point);
    context.fill();
  },
  text: (context, [[x, y]], height, {words, colour}) => drawText(context, words, x, y, height, "center", colour),
};

function drawScene(context, scene, frame, title) {
  const [left, bottom, right, top] = scene.view;
  const scale = Math.min(WIDTH / (right - left), (HEIGHT - HEADER) / (top - bottom));
  const toPixel = ([x, y]) => [WIDTH / 2 + (x - (left + right) / 2) * scale, (HEADER + HEIGHT) / 2 - (y - (bottom + top) / 2) * scale];
  const movingShapes = scene.moving.map(shape => ({...shape, points: shape.points[frame], heading: shape.heading?.[frame] ?? null}));
  const clear = height => {
    context.fillStyle = BACKGROUND;
    context.fillRect(0, 0, WIDTH, height);
  };
  clear(HEIGHT);
  for (const shape of [...scene.still, ...movingShapes]) {
    context.fillStyle = context.strokeStyle = shape.colour;
    SHAPES[shape.kind](context, shape.points.map(toPixel), shape.size * scale, shape);
  }
  clear(HEADER);
  drawText(context, title, MARGIN, HEADER / 2, 18, "left", AGENT, 260);
  drawText(context, scene.captions[frame] ?? "", WIDTH / 2, HEADER / 2, 18, "center", "white");
  drawText(context, scene.rival, WIDTH - MARGIN, HEADER / 2, 18, "right", RIVAL, 260);
}

for (const player of document.querySelectorAll(".player")) {
  const scene = replays[player.dataset.replay];
  const [canvas, button, slider, label, speed] = player.querySelectorAll("canvas, button, input, output, select");
  const context = canvas.getContext("2d");
  const [frames, rate] = [scene.moving[0]?.points.length ?? (scene.captions.length || 1), scene.frames_per_second];
  let [time, previousTime, playing, inView] = [0, 0, false, false];

  const drawFrame = () => {
    const frame = Math.min(Math.floor(time), frames - 1);
    drawScene(context, scene, frame, player.dataset.learner);
    slider.value = frame;
    label.textContent = `${(frame / rate).toFixed(1)} s`;
  };
  const setPlaying = isPlaying => {
    playing = isPlaying;
    button.textContent = isPlaying ? "Pause" : "Play";
  };
  const advanceFrame = now => {
    if (playing && inView) {
      time = (time + (Math.min(now - previousTime, 100) / 1000) * rate * speed.value) % (frames + rate); // pauses for 1 s at the end
      drawFrame();
    }
    previousTime = now;
    requestAnimationFrame(advanceFrame);
  };

  [canvas.width, canvas.height] = [2 * WIDTH, 2 * HEIGHT];
  context.scale(2, 2);
  Object.assign(context, {lineCap: "round", lineJoin: "round", textBaseline: "middle"});
  slider.max = frames - 1;
  slider.oninput = () => {
    time = Number(slider.value);
    setPlaying(false);
    drawFrame();
  };
  button.onclick = () => setPlaying(!playing);
  new IntersectionObserver(entries => (inView = entries.at(-1).isIntersecting)).observe(canvas);
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  drawFrame();
  requestAnimationFrame(advanceFrame);
}
