// A report's search, in the place of the theme's worker. It matches any part of a name, which a word index cannot,
// and it runs from file://, where no worker may be started.
class MaterialSearch extends EventTarget {
  postMessage({ type, data }) {
    const [SETUP, READY, RESULT] = [0, 1, 3];
    if (type === SETUP) this.pages = readPages(data.docs);
    const answer = type === SETUP ? { type: READY } : { type: RESULT, data: { items: findPages(this.pages, data) } };
    setTimeout(() => this.dispatchEvent(new MessageEvent("message", { data: answer })));
  }

  terminate() {}
}

// Zensical's search speaks another protocol, so it keeps its own worker. From a file that runs in a hidden frame.
class FramedWorker {
  constructor(src) {
    this.frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { hidden: true }));
    const inside = this.frame.contentWindow;
    inside.postMessage = (data) => this.onmessage?.({ data: structuredClone(data) });
    this.loaded = new Promise((onload) => inside.document.head.append(Object.assign(document.createElement("script"), { src, onload })));
  }

  postMessage(data) {
    this.loaded.then(() => this.frame.contentWindow?.dispatchEvent(new MessageEvent("message", { data: structuredClone(data) })));
  }

  terminate() {
    this.frame.remove();
  }
}

if (!document.querySelector('meta[name="generator"][content*="zensical" i]')) window.Worker = MaterialSearch;
else if (location.protocol === "file:") window.Worker = FramedWorker;

function readPages(sections) {
  const plain = (html) => new DOMParser().parseFromString(html.replaceAll("<", " <"), "text/html").body.textContent;
  const pages = new Map();
  for (const { location, title, text } of sections) {
    // Each feature on the page that small ones share is found for itself.
    const place = location.includes("#feature-") ? location : location.split("#")[0];
    if (!pages.has(place)) pages.set(place, { location: place, title: plain(title).trim(), text: "" });
    pages.get(place).text += ` ${plain(text).replace(/\s+/g, " ")}`;
  }
  return [...pages.values()];
}

function findPages(pages, query) {
  const fold = (text) => text.normalize("NFC").toLowerCase().replace(/[\s_]/g, " ");
  const whole = fold(query).trim();
  const words = whole.split(" ").filter(Boolean);
  const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const marked = (text, before, after) => {
    const word = [whole, ...words].find((part) => fold(text).includes(part)) ?? "";
    const start = fold(text).indexOf(word);
    const [from, end] = [Math.max(start - before, 0), start + word.length];
    const parts = [text.slice(from, start), text.slice(start, end), text.slice(end, end + after)].map(escaped);
    return `${from ? "…" : ""}${parts[0]}<mark>${parts[1]}</mark>${parts[2]}${text[end + after] ? "…" : ""}`;
  };
  // Names are matched whatever their spaces. A term of the guide counts for more than letters inside a name.
  const tight = (text) => fold(text).replaceAll(" ", "");
  const starts = (text) => fold(` ${text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")}`).replace(/[^\p{L}\p{N}]/gu, " ");
  const score = ({ location, title, text }) => {
    const [all, column] = [fold(`${title} ${text}`), text.match(/^\s*Column: (.{0,200})/)?.[1] ?? ""];
    const ranks = [
      words.every((word) => all.includes(word)) || tight(text).includes(tight(query)),
      tight(title).includes(tight(query)) || words.every((word) => fold(title).includes(word)),
      `${starts(text)} `.includes(` ${whole} `) && location === "guide.html",
      starts(title).includes(` ${whole}`) || tight(column).startsWith(tight(query)) || tight(title).startsWith(tight(query)),
      tight(title) === tight(query),
    ];
    const rank = ranks.lastIndexOf(true) + 1;
    return words.length && rank && rank + 1 / (2 + title.length);
  };
  return pages
    .map((page) => ({ ...page, score: score(page) }))
    .filter((page) => page.score)
    .sort((a, b) => b.score - a.score)
    .slice(0, 60)
    .map((page) => [{ ...page, title: marked(page.title, 999, 999), text: marked(page.text, 60, 120), terms: {} }]);
}
