
const boxes = new Map();
for (const box of document.querySelectorAll("#flame button")) {
  boxes.set(box, { left: parseFloat(box.style.left), width: parseFloat(box.style.width) });
  box.onmouseenter = box.onfocus = () => { document.getElementById("pointed").textContent = box.title.replaceAll("\n", " · "); };
  box.onclick = () => zoom(boxes.get(box));
}

// zoom fills the graph's width with a span of it, given in percent.
function zoom(to) {
  for (const [box, at] of boxes) {
    const left = Math.max(0, (at.left - to.left) / to.width), right = Math.min(1, (at.left + at.width - to.left) / to.width);
    box.hidden = (right - left) * to.width < 0.001;
    box.classList.toggle("thin", right - left < 0.02);
    box.style.left = 100 * left + "%";
    box.style.width = 100 * (right - left) + "%";
  }
}
zoom({ left: 0, width: 100 });
