// The menu, the filters and the links within the page.
const menu = document.getElementById("menu");
const isFramed = window.top !== window; // a sandboxed frame cannot navigate, not even to a fragment

const decodeFragment = hash => decodeURIComponent(hash.slice(1).replace(/%(?![\da-f]{2})/gi, "%25"));

function pressButton(button) {
  for (const element of button.parentElement.children) element.setAttribute("aria-pressed", element === button);
}

function revealElement(target) {
  if (target?.hidden) target.closest("section").querySelector(".filter button").click();
  if (target instanceof HTMLDetailsElement) target.open = true;
}

menu.onclick = () => menu.setAttribute("aria-expanded", menu.getAttribute("aria-expanded") !== "true");

for (const button of document.querySelectorAll(".filter button")) {
  button.onclick = () => {
    pressButton(button);
    const section = button.closest("section");
    for (const element of section.querySelectorAll("[data-verdict]")) element.hidden = ![element.dataset.verdict, ""].includes(button.value);
    for (const group of section.querySelectorAll(".group")) group.hidden = !group.querySelector("[data-verdict]:not([hidden])");
  };
}

addEventListener("click", event => {
  const link = event.target.closest('a[href^="#"]');
  if (!link) return;
  const target = document.getElementById(decodeFragment(link.hash));
  menu.setAttribute("aria-expanded", false);
  revealElement(target);
  if (!isFramed) return;
  event.preventDefault();
  target?.scrollIntoView();
});
revealElement(document.getElementById(decodeFragment(location.hash)));
