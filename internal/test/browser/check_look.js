// The value of this script is a list of what is wrong with the page's width and colours. Behind a text it sees the
// background colours of its ancestors and, in SVG, the filled shapes and its own halo. It sees no image or filter.
(() => {
  const root = document.documentElement, faults = [];
  const folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach(details => details.open = true);

  // A canvas reads every notation of CSS, and mixes colours as the page does.
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true }), mixed = new Map();
  // mix paints layers of [colour, opacity] from the bottom up, and returns the red, green and blue that result.
  function mix(layers) {
    const key = layers.join();
    if (!mixed.has(key)) {
      for (const [colour, opacity] of layers) {
        canvas.fillStyle = "transparent"; // It stays so for a paint that is no colour, such as "none".
        canvas.fillStyle = colour;
        canvas.globalAlpha = opacity;
        canvas.fillRect(0, 0, 1, 1);
      }
      mixed.set(key, [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)]);
    }
    return mixed.get(key);
  }

  // This is the relative luminance of WCAG 2.
  function luminance(colour) {
    const [r, g, b] = colour.map(c => c / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }

  // The system colour Canvas is what shows where the page has no background.
  const probe = root.appendChild(Object.assign(document.createElement("i"), { style: "color: Canvas" }));
  const blank = getComputedStyle(probe).color;
  probe.remove();

  const opacity = e => e ? getComputedStyle(e).opacity * opacity(e.parentElement) : 1;
  const fill = e => [getComputedStyle(e).fill, getComputedStyle(e).fillOpacity * opacity(e)];
  const backgrounds = e =>
    e ? [...backgrounds(e.parentElement), [getComputedStyle(e).backgroundColor, opacity(e)]] : [[blank, 1]];

  // behindInSVG returns the layers that a drawing has under the middle of one of its texts.
  function behindInSVG(text, box) {
    const middle = new DOMPoint(box.x + box.width / 2, box.y + box.height / 2), style = getComputedStyle(text);
    const layers = [...text.ownerSVGElement.querySelectorAll("rect, path, circle, ellipse, polygon")]
      .filter(shape => shape.compareDocumentPosition(text) & Node.DOCUMENT_POSITION_FOLLOWING)
      .filter(shape => !shape.closest("defs, clipPath") && shape.checkVisibility({ visibilityProperty: true }))
      .filter(shape => shape.isPointInFill(middle.matrixTransform(shape.getScreenCTM().inverse())))
      .map(fill);
    return style.paintOrder.startsWith("stroke") ? [...layers, [style.stroke, style.strokeOpacity]] : layers;
  }

  if (root.scrollWidth > root.clientWidth) {
    faults.push(`the page is ${root.scrollWidth} pixels wide, in a window of ${root.clientWidth}`);
  }

  const paper = mix(backgrounds(document.body)), dark = matchMedia("(prefers-color-scheme: dark)").matches;
  if (dark ? luminance(paper) > 0.1 : luminance(paper) < 0.5) {
    faults.push(`the background rgb(${paper}) is not ${dark ? "dark" : "light"}`);
  }

  // Each pair of colours is reported once.
  const faint = new Map(), texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode()) {
    const e = texts.currentNode.parentElement, words = texts.currentNode.data.trim();
    if (!words || !e.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    range.selectNode(texts.currentNode);
    // Firefox misplaces a range within text that is turned.
    const inSVG = e instanceof SVGElement, box = (inSVG ? e : range).getBoundingClientRect();
    if (!box.width || !box.height) continue;
    const layers = [...backgrounds(e), ...inSVG ? behindInSVG(e, box) : []];
    const back = mix(layers), front = mix([...layers, inSVG ? fill(e) : [getComputedStyle(e).color, opacity(e)]]);
    const ratio = (luminance(front) + 0.05) / (luminance(back) + 0.05), contrast = Math.max(ratio, 1 / ratio);
    const pair = `rgb(${front}) on rgb(${back})`;
    if (contrast < 4.5 && !faint.has(pair)) {
      faint.set(pair, `the text "${words.slice(0, 40)}" has a contrast of ${contrast.toFixed(2)}: ${pair}`);
    }
  }

  folded.forEach(details => details.open = false);
  return [...faults, ...faint.values()];
})()
