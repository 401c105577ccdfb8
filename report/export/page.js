"use strict";
const panel = document.getElementById("evidence");
const content = panel.querySelector("div");
let opener = null;

function select(element) {
  for (const old of document.querySelectorAll(".selected")) old.classList.remove("selected");
  opener = element;
  panel.hidden = !element;
  document.body.classList.toggle("reading", Boolean(element));
  if (!element) return;
  for (const same of document.querySelectorAll(`[data-opens="${element.dataset.opens}"]`)) {
    same.classList.add("selected");
  }
}

// Opening and closing move the text, so hold the reader's place.
function holding(element, change) {
  const top = element.getBoundingClientRect().top;
  change();
  window.scrollBy(0, element.getBoundingClientRect().top - top);
}

function show(element) {
  content.replaceChildren(document.getElementById(element.dataset.opens).content.cloneNode(true));
  holding(element, () => select(element));
  const source = content.querySelector(`section[data-number="${element.dataset.number}"]`) ?? content;
  panel.scrollTop = 0;
  source.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  // On a phone the panel rises from the bottom, and must not cover the sentence.
  const sheet = panel.getBoundingClientRect();
  const covered = element.getBoundingClientRect().bottom + 16 - sheet.top;
  if (sheet.top > 0 && covered > 0) window.scrollBy(0, covered);
}

function hide() {
  const element = opener;
  if (!element) return;
  holding(element, () => select(null));
  element.focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const element = event.target.closest("[data-opens]");
  // Someone who drags across a sentence wants to copy it.
  if (!element || (element.matches(".claim") && !getSelection().isCollapsed)) return;
  event.preventDefault();
  show(element);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") hide();
  if ((event.key === "Enter" || event.key === " ") && event.target.matches("[data-opens]")) {
    event.preventDefault();
    if (event.target === opener) panel.focus();
    else show(event.target);
  }
});

panel.querySelector("button").addEventListener("click", hide);
document.body.classList.add("interactive");
