// Conveniences only: every page and form works without this.
"use strict";

function showTimesInOwnZone() {
  const page = document.documentElement.dataset;
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ("zoneIsChosen" in page || !zone || zone === page.zone) return;
  document.cookie = `truecast-browser-zone=${zone}; max-age=31536000; samesite=lax`;
  // The server has the zone from the next page on. This one was already written.
  const format = new Intl.DateTimeFormat("en-GB", {
    weekday: "short", day: "numeric", month: "short", year: "numeric",
    hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  });
  for (const time of document.querySelectorAll("time")) {
    time.textContent = format.format(new Date(time.dateTime));
  }
  for (const name of document.querySelectorAll("[data-zone-name]")) name.textContent = zone;
}

function showTotals() {
  for (const group of document.querySelectorAll("fieldset.options")) {
    group.addEventListener("input", () => {
      const boxes = [...group.querySelectorAll("input")];
      const total = boxes.reduce((sum, box) => sum + (parseFloat(box.value.replace(",", ".")) || 0), 0);
      group.querySelector("output").value = `So far ${+total.toFixed(2)}% of 100%.`;
    });
  }
}

function drawNumbers() {
  for (const group of document.querySelectorAll("fieldset[data-range]")) {
    const scaled = (number) => (group.dataset.scale === "log" ? Math.log1p(Math.max(number, 0)) : number);
    const [start, end] = group.dataset.range.split(" ").map((text) => scaled(+text));
    const along = (number) => `${Math.min(100, Math.max(0, (100 * (scaled(number) - start)) / (end - start)))}%`;
    const track = group.querySelector(".track");
    group.addEventListener("input", () => {
      // Only plain numbers are drawn. What 1,500 means is the server's to ask.
      const typed = [...group.querySelectorAll("input")].map((box) => +(box.value.trim() || NaN));
      if (!typed.every((number, at) => number >= (typed[at - 1] ?? number))) return track.removeAttribute("style");
      const middle = (typed[typed.length >> 1] + typed[(typed.length - 1) >> 1]) / 2;
      track.style.cssText = `--low: ${along(typed[0])}; --middle: ${along(middle)}; --high: ${along(typed.at(-1))}`;
    });
  }
}

function offerCopying() {
  for (const button of navigator.clipboard ? document.querySelectorAll("[data-copies]") : []) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).value);
      button.textContent = "Copied";
    });
  }
}

function warnBeforeLosingTyping() {
  const form = document.querySelector("[data-keeps-typing]");
  if (!form) return;
  const warn = (event) => event.preventDefault();
  form.addEventListener("input", () => addEventListener("beforeunload", warn));
  form.addEventListener("submit", () => removeEventListener("beforeunload", warn));
}

showTimesInOwnZone();
showTotals();
drawNumbers();
offerCopying();
warnBeforeLosingTyping();
