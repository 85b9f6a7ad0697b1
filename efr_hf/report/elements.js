"use strict";
// Users' text reaches the page only as text nodes, through `element`.

const DATA = JSON.parse(document.getElementById("data").textContent);
const VALENCE = new Map(DATA.labels);
const LABELS = [...VALENCE.keys()];

// Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
const COLOURS = new Map([
  ["anger", "#d55e00"], ["disgust", "#009e73"], ["fear", "#cc79a7"], ["joy", "#f0c419"],
  ["sadness", "#0072b2"], ["surprise", "#56b4e9"], ["neutral", "#9aa3ad"],
]);
const SPARE = [...[...COLOURS].filter(([label]) => !VALENCE.has(label) && label !== "neutral").map(([, colour]) => colour),
  "#882255", "#999933", "#7a68c9"];
LABELS.filter((label) => !COLOURS.has(label)).forEach((label, i) => COLOURS.set(label, SPARE[i % SPARE.length]));

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const speakerKey = (turn) => turn.speaker.toLowerCase();

function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child !== null && child !== false && child !== "") node.append(child);
  return node;
}

function fill(node, children) {
  node.replaceChildren();
  for (const child of children) node.append(child);
}

function chip(label) {
  return element("span", { class: `chip${label === "neutral" ? " quiet" : ""}`, style: `--colour:${COLOURS.get(label)}` }, label);
}

// Its place above or below the line says what its colour says.
function bar(label) {
  const place = label === "neutral" || !label ? "flat" : ["down", "middle", "up"][VALENCE.get(label) + 1];
  return element("i", { class: `bar ${place}`, style: `--colour:${COLOURS.get(label || "neutral")}` });
}

function turnsBySpeaker(turns) {
  const groups = new Map();
  for (const turn of turns) {
    if (!groups.has(speakerKey(turn))) groups.set(speakerKey(turn), []);
    groups.get(speakerKey(turn)).push(turn);
  }
  return groups;
}
