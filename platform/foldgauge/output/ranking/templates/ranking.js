const byId = id => document.getElementById(id), all = query => document.querySelectorAll(query);
const isComplex = drawings[0].chains.length > 1;
let current = 0;

function add(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.textContent = text;
  return element;
}

function residueAt(chains, row) {
  const chain = chains.findLast(each => each.start <= row);
  return {chain: chain.name, resi: row - chain.start + chain.first};
}

function residueName(chains, row) {
  const {chain, resi} = residueAt(chains, row);
  return `${isComplex ? chain + " " : ""}${sequence[row]}${resi}`;
}

function plot({errors, low, high, plddts, chains}) {
  const svg = byId("plot"), left = 44, right = 1130, top = 10, bottom = 205;
  const most = errors.some(error => error > 8) ? 20 : 8, step = (right - left) / errors.length;
  const x = i => left + i * step, y = error => bottom - Math.min(error, most) / most * (bottom - top);
  svg.replaceChildren();
  for (let quarter = 0; quarter <= 4; quarter++) {
    const height = y(most * quarter / 4);
    add(svg, "line", {x1: left, x2: right, y1: height, y2: height, stroke: "#e6e8ec"});
    add(svg, "text", {x: left - 6, y: height + 4, "text-anchor": "end"}, `${most * quarter / 4} Å`);
    if (plddts) add(svg, "text", {x: right + 6, y: height + 4}, 100 - 25 * quarter);
  }
  const tick = [5, 10, 20, 50, 100, 200, 500].find(size => errors.length / size <= 20);
  errors.forEach((error, i) => {
    const {resi} = residueAt(chains, i);
    if (resi && resi % tick === 0) add(svg, "text", {x: x(i + 0.5), y: bottom + 17, "text-anchor": "middle"}, resi);
    if (error === null) return;
    if (low) add(svg, "rect", {x: x(i), width: step, y: y(high[i]), height: y(low[i]) - y(high[i]), fill: "#8888881f"});
    const bar = add(svg, "rect", {x: x(i + 0.08), width: 0.84 * step, y: y(error), height: bottom - y(error), fill: viewer.colour(error)});
    add(bar, "title", {}, `${residueName(chains, i)}: ${error} Å` + (plddts ? `, pLDDT ${plddts[i]}` : ""));
  });
  for (const {name, start, length} of isComplex ? chains : []) {
    add(svg, "line", {x1: x(start), x2: x(start), y1: top, y2: bottom + 36, stroke: "#8a8d96"});
    add(svg, "text", {x: x(start + length / 2), y: bottom + 35, "text-anchor": "middle", "font-weight": 600}, name);
  }
  const limit = y(wrongResidue);
  add(svg, "line", {x1: left, x2: right, y1: limit, y2: limit, stroke: "#5c6370", "stroke-dasharray": "5 4"});
  if (plddts) {
    const point = (value, i) => value === null ? "" : `${plddts[i - 1] == null ? "M" : "L"}${x(i + 0.5)} ${y(most * (1 - value / 100))}`;
    add(svg, "path", {d: plddts.map(point).join(""), fill: "none", stroke: "#1f2430", "stroke-width": 1.5});
  }
  byId("band-note").hidden = !low;
  byId("plddt-note").hidden = !plddts;
}

// Returns a picture of errors in Å, from dark green to white as predictors draw them.
function paePicture(errors, side) {
  const canvas = Object.assign(document.createElement("canvas"), {width: side, height: side});
  const shade = error => [0, 68, 27].map(dark => dark + (255 - dark) * Math.min(1, error / 30));
  const colours = errors.flatMap(error => error === null ? [200, 200, 200, 255] : [...shade(error), 255]);
  canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(colours), side), 0, 0);
  return canvas.toDataURL();
}

function mapPae({pae, chains}) {
  for (const part of all("#pae, #pae-heading")) part.hidden = !pae;
  if (!pae) return;
  const errors = Array.from(atob(pae.pixels), byte => byte === "\xff" ? null : byte.charCodeAt() / pae.steps);
  const svg = byId("pae-map"), margin = 24, size = 374, rows = pae.side * pae.block;
  const at = row => margin + size * row / rows, square = {x: margin, y: margin, width: size, height: size};
  svg.replaceChildren();
  const image = add(svg, "image", {...square, href: paePicture(errors, pae.side), style: "image-rendering: pixelated"});
  add(svg, "rect", {...square, fill: "none", stroke: "#1f2430"});
  for (const {name, start, length, first} of chains) {
    const edge = at(start), middle = at(start + length / 2), end = margin + size;
    const title = isComplex ? name : `Residues ${first} to ${first + length - 1}`;
    add(svg, "path", {d: `M${edge} ${margin}V${end}M${margin} ${edge}H${end}`, stroke: "#1f2430"});
    add(svg, "text", {x: middle, y: 16, "text-anchor": "middle"}, title);
    add(svg, "text", {x: -middle, y: 16, "text-anchor": "middle", transform: "rotate(-90)"}, title);
  }
  image.onmousemove = ({clientX, clientY}) => {
    const box = image.getBoundingClientRect();
    const pixel = share => Math.max(0, Math.min(pae.side - 1, Math.floor(share * pae.side)));
    const row = pixel((clientY - box.top) / box.height), column = pixel((clientX - box.left) / box.width);
    const error = errors[row * pae.side + column], name = index => residueName(chains, index * pae.block);
    byId("pae-value").textContent = error === null ? "" : `${name(column)} from ${name(row)}: ${error.toFixed(1)} Å.`;
  };
}

const pairRows = () => [...all(`.pairs[data-pick="${current}"] tr`)].slice(1);

function draw() {
  const drawing = drawings[current], chosen = byId("marked").value;
  const rows = new Set(drawing.interfaces.filter((_, i) => ["all", String(i)].includes(chosen)).flat());
  pairRows().forEach((row, i) => row.setAttribute("aria-selected", String(i) === chosen));
  viewer.show({
    model: byId("combined").checked ? drawing.combined : drawing.model,
    legend: "Predicted error",
    byChain: isComplex,
    highlighted: [...rows].map(row => residueAt(drawing.chains, row)),
  });
}

function offerInterfaces() {
  const options = pairRows().map((row, i) => {
    row.tabIndex = 0;
    row.onclick = () => {
      byId("marked").value = i;
      draw();
      byId("top").scrollIntoView({block: "nearest"});
    };
    row.onkeydown = ({key}) => key === "Enter" && row.click();
    return new Option(`interface ${row.cells[0].textContent}`, i);
  });
  byId("marked").replaceChildren(new Option("all interfaces", "all"), ...options, new Option("nothing", "none"));
}

function show(index) {
  const drawing = drawings[current = index];
  all(".pick").forEach((button, i) => button.setAttribute("aria-pressed", i === index));
  all("[data-pick]").forEach(part => part.hidden = Number(part.dataset.pick) !== index);
  all(".shown").forEach(name => name.textContent = drawing.name);
  byId("regions").textContent = drawing.regions;
  byId("combined").disabled = !drawing.combined;
  byId("combined").checked &&= Boolean(drawing.combined);
  plot(drawing);
  mapPae(drawing);
  offerInterfaces();
  draw();
}

all(".pick").forEach((button, index) => button.onclick = () => show(index));
byId("combined").onchange = byId("marked").onchange = draw;
show(0);
