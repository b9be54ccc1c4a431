// The value of this script is a list of what is wrong with the element that has the focus.
(() => {
  const focused = document.activeElement;
  if (focused === document.body) return ["nothing has the focus"];
  const name = `the focused <${focused.localName}> "${focused.textContent.trim().slice(0, 40)}"`, faults = [];

  // Its first box is cut to the window, and to each ancestor that hides what overflows.
  const boxes = [focused.getClientRects()[0] ?? new DOMRect(), new DOMRect(0, 0, innerWidth, innerHeight)];
  for (let e = focused.parentElement; e !== document.body; e = e.parentElement) {
    if (getComputedStyle(e).overflow !== "visible") boxes.push(e.getBoundingClientRect());
  }
  const [left, top] = ["left", "top"].map(side => Math.max(...boxes.map(box => box[side])));
  const [right, bottom] = ["right", "bottom"].map(side => Math.min(...boxes.map(box => box[side])));
  if (right <= left || bottom <= top) {
    faults.push(`${name} is out of view`);
  } else if (!focused.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2))) {
    faults.push(`${name} is covered`);
  }

  const { outlineStyle, outlineWidth, outlineColor } = getComputedStyle(focused);
  const drawn = outlineStyle !== "none" && parseFloat(outlineWidth) > 0 && !/^rgba\(.*, 0\)$/.test(outlineColor);
  if (outlineStyle !== "auto" && !drawn) faults.push(`${name} has no outline`);
  return faults;
})()
