const viewer = (() => {
  // ColorBrewer's RdYlBu and Okabe and Ito's set, which colour-blind readers can follow.
  const RAMP = ["#2c7bb6", "#abd9e9", "#fee090", "#fdae61", "#d7191c"];
  const CHAINS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#f0e442", "#832db6"];
  const MARK = "#e0189c", NO_VALUE = "#777777", NATIVE = "#b4b7bf";
  const byId = id => document.getElementById(id);
  const gradient = new $3Dmol.Gradient.CustomLinear(0, 8, RAMP);
  const isUnknown = error => error > 999;
  const colour = error =>
    isUnknown(error) ? NO_VALUE : "#" + gradient.valueToHex(error).toString(16).padStart(6, "0");
  const chainColour = index => CHAINS[index % CHAINS.length];
  let canvas = null, shown = null;
  try {
    canvas = $3Dmol.createViewer("view", {backgroundAlpha: 0, antialias: true});
  } catch {
    byId("view").textContent = "This browser cannot draw in 3D (WebGL).";
  }
  byId("ramp").style.background = `linear-gradient(to right, ${RAMP})`;
  byId("by-chain").onchange = () => show(shown);

  const add = text => canvas.addModel(text, text.startsWith("data_") ? "cif" : "pdb");
  const chainsOf = model => [...new Set(model.selectedAtoms({}).map(atom => atom.chain))];

  function drawChains(model, style) {
    chainsOf(model).forEach((chain, index) => {
      // A ribbon takes its direction from the oxygens, so a chain of CA atoms gets a tube.
      const isTrace = !model.selectedAtoms({chain, elem: "O"}).length;
      const shape = isTrace ? {style: "trace", thickness: 0.5} : {};
      model.setStyle({chain}, {cartoon: {...shape, ...style(index)}});
    });
  }

  function label(atom, withChain) {
    const name = `${withChain ? atom.chain + " " : ""}${atom.resn} ${atom.resi}`;
    return canvas.addLabel(isUnknown(atom.b) ? name : `${name}: ${atom.b.toFixed(2)} Å`,
      {position: atom, fontSize: 13, backgroundOpacity: 1, screenOffset: {x: 16, y: 16}});
  }

  function middle(atoms) {
    const sum = atoms.reduce((total, atom) => total.add(atom), new $3Dmol.Vector3());
    return sum.divideScalar(atoms.length);
  }

  // Centres the atoms, and turns them towards the eye so that the rest does not hide them.
  function bringForward(model, atoms) {
    const centre = middle(atoms);
    const out = centre.clone().sub(middle(model.selectedAtoms({}))).normalize();
    const turn = new $3Dmol.Quaternion(out.y, -out.x, 0, 1 + out.z).normalize();
    const zoom = canvas.getView()[3];
    canvas.setView([-centre.x, -centre.y, -centre.z, zoom, turn.x, turn.y, turn.z, turn.w]);
  }

  function explain({legend, native}, atoms, chains, byChain) {
    byId("error-title").textContent = `${legend}:`;
    byId("error-key").hidden = byChain;
    byId("chain-choice").hidden = chains.length < 2;
    byId("chain-key").hidden = !byChain;
    byId("chain-key").replaceChildren(...chains.map((chain, index) => {
      const swatch = Object.assign(document.createElement("b"), {textContent: `■ ${chain}`});
      swatch.style.color = chainColour(index);
      return swatch;
    }));
    byId("viewer-notes").textContent = [
      !byChain && atoms.some(atom => isUnknown(atom.b)) && "Grey: no value.",
      native && "The thin line is the native.",
      "Drag to turn.",
    ].filter(Boolean).join(" ");
  }

  // `model` and `native` are PDB or mmCIF text. The model's B-factors are errors in Å, which
  // `legend` names. `marked` and, more lightly, `highlighted` list residues as {resi, chain}.
  // The view stays from scene to scene.
  function show(scene) {
    if (!canvas) return;
    canvas.clear();
    if (!shown) byId("by-chain").checked = Boolean(scene.byChain);
    const model = add(scene.model), atoms = model.selectedAtoms({}), chains = chainsOf(model);
    const several = chains.length > 1, byChain = several && byId("by-chain").checked;
    drawChains(model, index => byChain ? {color: chainColour(index)} : {colorfunc: atom => colour(atom.b)});
    model.setStyle({hetflag: true}, {stick: {radius: 0.25}}, true);
    model.setStyle({hetflag: true, predicate: atom => !atom.bonds.length}, {sphere: {scale: 0.7}});
    const highlighted = new Set((scene.highlighted ?? []).map(({chain, resi}) => `${chain} ${resi}`));
    const isHighlighted = atom => highlighted.has(`${atom.chain} ${atom.resi}`);
    model.setStyle({predicate: isHighlighted}, {stick: {radius: 0.15, color: MARK}}, true);
    if (scene.native) drawChains(add(scene.native), () => ({color: NATIVE, style: "trace", thickness: 0.25}));
    canvas.setHoverable({model}, true,
      atom => { atom.label ??= label(atom, several); },
      atom => { canvas.removeLabel(atom.label); delete atom.label; });
    explain(scene, atoms, chains, byChain);

    const marked = (scene.marked ?? []).flatMap(residue => {
      model.setStyle(residue, {stick: {radius: 0.4, color: MARK}}, true);
      return model.selectedAtoms({...residue, atom: ["CA", "C3'"]});
    });
    marked.forEach(({x, y, z}) => canvas.addSphere({center: {x, y, z}, radius: 1.2, color: MARK}));
    if (marked.length === 1) label(marked[0], several);
    if (!shown) canvas.resize().zoomTo().zoom(marked.length || several ? 1 : 1.2);
    if (marked.length && scene !== shown) bringForward(model, marked);
    canvas.render();
    shown = scene;
    document.body.dataset.atoms = atoms.length;
    document.body.dataset.residue = marked.map(atom => atom.resi).join();
  }

  return {show, colour};
})();
