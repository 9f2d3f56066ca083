// The browser owns the URL. A choice or a link changes it here, at once, and Streamlit is then asked
// to draw that URL. The server holds no choice, so a late or repeated request cannot undo one.

const all = selector => [...document.querySelectorAll(selector)];
const here = () => new URLSearchParams(location.search);
const written = params => {
  const sorted = new URLSearchParams(params);
  sorted.sort();
  return sorted.toString();
};
// Streamlit draws the address bar's URL whenever it hears of a step through the history.
const redraw = () => dispatchEvent(new PopStateEvent("popstate"));

function setAll(params, name, values) {
  params.delete(name);
  values.filter(Boolean).forEach(value => params.append(name, value));
}

class Place {
  constructor(rules) {
    this.rules = rules;
    addEventListener("popstate", event => event.isTrusted && this.showChoices());
    addEventListener("change", event => this.onChange(event.target));
    addEventListener("click", event => this.onClick(event), true);
    addEventListener("keydown", event => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.blur();
    });
    const seen = new WeakSet();
    new MutationObserver(() => {
      const fresh = all("[data-choice]").filter(control => !seen.has(control));
      fresh.forEach(control => seen.add(control));
      this.showChoices(fresh);
    }).observe(document.body, {childList: true, subtree: true});
    for (const type of ["pointerdown", "focusin"]) {
      addEventListener(type, event => this.completeLink(event.target.closest?.("a[data-go]")), true);
    }
  }

  showChoices(controls = all("[data-choice]")) {
    for (const control of controls) {
      const given = here().getAll(control.dataset.choice);
      const values = given.length ? given : [control.dataset.default].filter(Boolean);
      if ("value" in control) control.value = values[0] ?? "";
      control.querySelectorAll("input").forEach(box => box.checked = values.includes(box.value));
      const count = control.querySelector("output");
      if (count) count.textContent = values.length ? `${values.length} chosen` : count.dataset.none;
    }
  }

  // Sets each of `names` as `changes` has it, and drops what depended on a value that is now gone.
  change(params, changes, names = [...changes.keys()]) {
    for (const name of names) {
      if (params.getAll(name).join() === changes.getAll(name).join()) continue;
      const dropped = name === "dataset"
        ? [...params.keys()].filter(other => !this.rules.ofAnyDataset.includes(other))
        : this.rules.dependents[name] ?? [];
      dropped.forEach(other => params.delete(other));
    }
    names.forEach(name => setAll(params, name, changes.getAll(name)));
    return params;
  }

  memory(path) {
    return `foldgauge ${this.rules.sameChoices[path] ?? path}`;
  }

  // A link holds only changes. Another page opens as it was left, with the filters of this one.
  destination(link) {
    const url = new URL(link, location.href);
    let params = here();
    if (this.memory(url.pathname) !== this.memory(location.pathname)) {
      const left = new URLSearchParams(sessionStorage.getItem(this.memory(url.pathname)) ?? "");
      params = this.change(left, here(), this.rules.carried);
    }
    url.search = this.change(params, url.searchParams);
    return url;
  }

  go(link) {
    const url = this.destination(link), {hash} = url;
    const isNewPage = url.pathname !== location.pathname;
    sessionStorage.setItem(this.memory(location.pathname), here());
    if (isNewPage || written(url.search) !== written(here())) {
      history.pushState({}, "", url.pathname + url.search);
    }
    this.showChoices();
    redraw();
    if (hash) document.querySelector(`.st-key-${hash.slice(1)}`)?.scrollIntoView({block: "nearest"});
    else if (isNewPage || url.searchParams.get("view") !== new URLSearchParams(this.drawn).get("view")) {
      document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
    }
    // On a phone the sidebar covers the page.
    if (isNewPage && innerWidth < 768) {
      document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click();
    }
  }

  // Lets a link be copied, or opened in another tab.
  completeLink(link) {
    if (link) link.href = this.destination(link.dataset.go);
  }

  onChange(input) {
    const control = input.closest("[data-choice]");
    if (!control) return;
    const changes = new URLSearchParams(control.selectedOptions?.[0].dataset.keeps);
    const ticked = [...control.querySelectorAll(":checked")].map(box => box.value);
    for (const value of ticked.length ? ticked : [control.value ?? ""]) {
      changes.append(control.dataset.choice, value);
    }
    this.go(`?${changes}`);
  }

  onClick(event) {
    const {target} = event, mark = target.__data__;  // Vega ties each shape to its row of data.
    const link = target.closest("[data-go]")?.dataset.go ?? (mark?.cursor && mark.datum.link);
    const download = target.closest("[class*=st-key-download]");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      this.go(link);
    } else if (download && this.drawn !== written(here())) {
      // The file would be of the view before, so the click waits for the new one.
      event.stopPropagation();
      this.waitingDownload = [...download.classList].find(name => name.startsWith("st-key-"));
    } else if (target.matches("table.paper th")) {
      sortBy(target);
    }
  }

  // The page is complete. The defaults that it took go into the URL, so that they stay as they are.
  arrive({asked, defaults, stamp}) {
    const shown = new URLSearchParams(asked);
    Object.entries(defaults).forEach(([name, value]) => shown.set(name, value));
    if (![written(asked), written(shown)].includes(written(here()))) {
      if (this.retried !== location.href) redraw();
      this.retried = location.href;
      return;
    }
    history.replaceState({}, "", location.pathname + (shown.size ? `?${shown}` : ""));
    [this.drawn, this.retried] = [written(shown), null];
    sessionStorage.setItem(this.memory(location.pathname), shown);
    document.body.dataset.drawn = stamp;
    const waiting = this.waitingDownload;
    this.waitingDownload = null;
    if (waiting) document.querySelector(`.${waiting} button`)?.click();
  }
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0], rising = heading.ariaSort !== "ascending";
  const text = row => row.cells[heading.cellIndex].textContent;
  const number = row => isNaN(parseFloat(text(row))) ? (rising ? 1e99 : -1e99) : parseFloat(text(row));
  const order = heading.matches(".number")
    ? (a, b) => number(a) - number(b) : (a, b) => text(a).localeCompare(text(b));
  body.append(...[...body.rows].sort((a, b) => rising ? order(a, b) : order(b, a)));
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = rising ? "ascending" : "descending";
}

function reportWidth(element, known, report) {
  let timer;
  const measure = () => {
    const width = Math.floor(element.closest("[data-testid=stVerticalBlock]").clientWidth / 30) * 30;
    if (width && width !== known) report(known = width);
  };
  const observer = new ResizeObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(measure, known ? 300 : 0);
  });
  observer.observe(element.closest("[data-testid=stVerticalBlock]"));
  return () => observer.disconnect();
}

export default function ({data, parentElement, setStateValue}) {
  if (data.rules) {
    window.foldgaugePlace ??= new Place(data.rules);
    return reportWidth(parentElement, data.width, width => setStateValue("width", width));
  }
  if (data.drawn) window.foldgaugePlace.arrive(data.drawn);
  if (data.newStore) redraw();
}
