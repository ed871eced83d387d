// The dialog, for a configuration or for a part of a claim. User content is only ever inserted as text.
const dialog = document.getElementById("view");
const getViewElement = name => document.getElementById(`view-${name}`);
const isHttpUrl = url => /^https?:\/\//.test(url ?? "");

function selectRun(view, index) {
  const joinPrefix = ([prefix, suffixes]) => prefix + suffixes[index];
  const [command, url] = index < 0 ? [view.command, view.mlflow] : [joinPrefix(view.commands), joinPrefix(view.links)];
  getViewElement("runs").selectedIndex = index + 1;
  getViewElement("command").textContent = command;
  getViewElement("mlflow").hidden = !isHttpUrl(url);
  getViewElement("mlflow").firstChild.href = isHttpUrl(url) ? url : "";
  for (const path of getViewElement("plot").querySelectorAll(".run")) path.classList.toggle("picked", Number(path.dataset.run) === index);
}

function listRuns(view) {
  getViewElement("result").textContent = view.result;
  appendElement(getViewElement("runs"), "option", {}, "all runs");
  view.seeds.forEach((seed, index) => appendElement(getViewElement("runs"), "option", {}, `seed ${seed}: ${view.results[index] ?? ""}`));
  getViewElement("runs").onchange = () => selectRun(view, getViewElement("runs").selectedIndex - 1);
  for (const [seed, reason] of Object.entries(view.missing)) appendElement(getViewElement("missing"), "li", {}, `seed ${seed}: ${reason}`);
  for (const setting of view.settings) {
    const row = appendElement(getViewElement("settings"), "tr");
    for (const text of setting) appendElement(row, "td", {}, text);
  }
  selectRun(view, -1);
}

function listSides(view) {
  for (const [colour, keys] of view.sides) {
    for (const key of keys) appendElement(appendElement(getViewElement("sides"), "li", {style: `--tone: ${colour}`}), "a", {href: `#${key}`}, views[key].title);
  }
}

function showView(view) {
  for (const name of ["findings", "measures", "sides", "runs", "missing", "settings"]) getViewElement(name).replaceChildren();
  getViewElement("title").textContent = view.title;
  getViewElement("about").textContent = view.about;
  for (const [verdict, qualified, facts] of view.findings) {
    const line = appendElement(getViewElement("findings"), "p");
    appendElement(line, "span", {class: `chip ${verdict.replace(" ", "-")}`}, qualified);
    line.append(` ${facts}`);
  }
  getViewElement("results").hidden = !view.plots.length;
  getViewElement("evidence").hidden = !view.sides;
  getViewElement("configuration").hidden = Boolean(view.sides);
  (view.sides ? listSides : listRuns)(view);
  if (!dialog.open) dialog.showModal();
  for (const plot of view.plots) {
    const tab = appendElement(getViewElement("measures"), "button", {type: "button"}, plot.title);
    tab.onclick = () => {
      pressButton(tab);
      drawPlot(getViewElement("plot"), plot, view.seeds, index => selectRun(view, index));
      if (view.seeds) selectRun(view, getViewElement("runs").selectedIndex - 1);
    };
  }
  getViewElement("measures").firstChild?.click();
  dialog.scrollTop = 0;
}

// An open dialog adds one history entry, and closing it goes back.
let isGoingBack = false;
let shownKey = "";

function openView(key) {
  shownKey = key;
  showView(views[key]);
  if (isFramed || isGoingBack) return;
  history[history.state?.isDialog ? "replaceState" : "pushState"]({isDialog: true}, "", `#${encodeURI(key)}`);
}

function syncWithUrl() {
  const key = decodeFragment(location.hash);
  if (isGoingBack) {
    isGoingBack = false;
    if (dialog.open) openView(shownKey);
  } else if (Object.hasOwn(views, key)) showView(views[key]);
  else dialog.close();
}

dialog.onclose = () => {
  if (dialog.open || isFramed || isGoingBack || !Object.hasOwn(views, decodeFragment(location.hash))) return;
  isGoingBack = Boolean(history.state?.isDialog);
  if (isGoingBack) history.back();
  else history.replaceState(null, "", location.href.split("#")[0]);
};
dialog.onclick = event => {
  const box = dialog.getBoundingClientRect();
  const isOutside = event.clientX < box.left || event.clientX > box.right || event.clientY < box.top || event.clientY > box.bottom;
  if (event.target === getViewElement("close") || (event.target === dialog && isOutside)) dialog.close();
};
addEventListener("click", event => {
  const key = decodeFragment(event.target.closest('a[href^="#"]')?.hash ?? "");
  if (!Object.hasOwn(views, key) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  openView(key);
});
addEventListener("resize", () => dialog.open && getViewElement("measures").querySelector('[aria-pressed="true"]')?.click());
addEventListener("popstate", syncWithUrl);
syncWithUrl();
