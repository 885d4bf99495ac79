// Text enters the page through textContent and title alone, so a sentence can never be markup.
"use strict";
const byId = (id) => document.getElementById(id);
const { kinds, heads, sentences } = JSON.parse(byId("maps").textContent);
const lines = []; // for each layer of each type, its heads
let chosen = heads.findLast((head) => head.kind === "cross") ?? heads[0];
const UNSPACED = /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function mapOf(head) {
  const sentence = sentences[byId("sentence").selectedIndex];
  const [rows, columns] = sentence.labels[head.kind];
  const bytes = atob(sentence.weights[head.name]);
  return { rows, columns, weights: Array.from(bytes, (byte) => byte.charCodeAt(0) / 200) };
}

const shade = (weight) => [0, 90, 150].map((full, n) => full + ([245, 247, 249][n] - full) * (1 - weight ** 0.75));

function addLabel(row, scope, token) {
  const cell = add(row, "th");
  cell.scope = scope;
  const label = add(cell, "span", token.trim() || "␣");
  label.classList.toggle("joined", /^['’]?[\p{L}\p{N}]/u.test(token) && !UNSPACED.test(token));
}

function showHead(head) {
  chosen = head;
  for (const each of heads) {
    each.button.setAttribute("aria-pressed", each === head);
    each.button.tabIndex = each === head ? 0 : -1;
  }
  byId("name").textContent = `${kinds[head.kind].title}, layer ${head.layer}, head ${head.number}`;
  byId("facts").textContent = head.facts;
  byId("axes").textContent = `${kinds[head.kind].axes} A dot marks a piece that continues a word.`;
  const { rows, columns, weights } = mapOf(head);
  const table = byId("map");
  table.replaceChildren();
  const top = add(table, "tr");
  add(top, "td");
  for (const token of columns) addLabel(top, "col", token);
  rows.forEach((token, i) => {
    const row = add(table, "tr");
    addLabel(row, "row", token);
    columns.forEach((seen, j) => {
      const cell = add(row, "td");
      if (head.kind === "decoder" && j > i) return;
      const weight = weights[i * columns.length + j];
      cell.textContent = weight >= 0.05 ? Math.round(100 * weight) : "";
      cell.title = `${token.trim()} → ${seen.trim()}: ${(100 * weight).toFixed(1)}%`;
      cell.style.background = `rgb(${shade(weight)})`;
      if (weight > 0.55) cell.style.color = "#fff";
    });
  });
}

function showSentence() {
  const sentence = sentences[byId("sentence").selectedIndex];
  byId("source").textContent = sentence.source;
  byId("target").textContent = `${sentence.given ? "Given" : "The model's output"}: ${sentence.target}`;
  for (const head of heads) {
    const { rows, columns, weights } = mapOf(head);
    Object.assign(head.canvas, { width: columns.length, height: rows.length });
    const pixels = new Uint8ClampedArray(weights.flatMap((weight) => [...shade(weight), 255]));
    head.canvas.getContext("2d").putImageData(new ImageData(pixels, columns.length), 0, 0);
  }
  showHead(chosen);
}

function move(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step) return;
  event.preventDefault();
  const at = lines.findIndex((line) => line.includes(chosen));
  const line = lines[at + step[0]] ?? lines[at];
  const below = line[Math.min(lines[at].indexOf(chosen), line.length - 1)];
  showHead(step[0] ? below : (heads[heads.indexOf(chosen) + step[1]] ?? chosen));
  chosen.button.focus();
}

let group, strip;
heads.forEach((head, index) => {
  const before = heads[index - 1];
  if (before?.kind !== head.kind) {
    group = add(byId("heads"), "section");
    add(group, "h3", kinds[head.kind].title);
  }
  if (before?.kind !== head.kind || before.layer !== head.layer) {
    strip = add(group, "div");
    add(strip, "span", `Layer ${head.layer}`);
    lines.push([]);
  }
  lines.at(-1).push(head);
  head.button = add(strip, "button");
  head.button.title = head.name;
  head.button.onclick = () => showHead(head);
  head.canvas = add(head.button, "canvas");
  head.button.append(head.number);
});
if (heads.length > 32) byId("heads").style.setProperty("--thumb", "2.2rem");
sentences.forEach((sentence, index) => add(byId("sentence"), "option", `${index + 1}. ${sentence.source.slice(0, 80)}`));
byId("sentence").onchange = showSentence;
byId("heads").onkeydown = move;
showSentence();
