"use strict";
// The data, and the small parts that both views are built of. Users' text reaches the page only as text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const LABELS = new Map(DATA.labels.map((label) => [label.key, label]));
const NOBODY = { key: "", name: "Unknown", peak: null }; // of a blank turn with no speaker

for (const [rank, conversation] of DATA.conversations.entries()) {
  conversation.rank = rank;
  conversation.at = new Map(conversation.turns.map((turn) => [turn.index, turn]));
  for (const turn of conversation.turns) turn.speaker = conversation.speakers[turn.speaker] ?? NOBODY;
  for (const flip of conversation.flips) conversation.at.get(flip.index).flip = flip;
}

// Reds, purples and browns are unpleasant, and greens pleasant. A bar's side of the line says the same without colour.
const PALETTES = {
  unpleasant: ["#d6381e", "#96591e", "#cc5fa0", "#7a5cc4", "#ee8a2b", "#96204f", "#d1a000", "#f08f9a", "#5b2f8f", "#b98fe0", "#6b3b34", "#c09468"],
  pleasant: ["#1d9a62", "#12a0a0", "#74a82e", "#2c6e49", "#5fd3a0", "#0b6670"],
  mixed: ["#4aa8e0", "#2f6fc0", "#86c8d8"],
  unrated: ["#9aa3ad", "#55708c", "#8c8060"],
  neutral: ["#9aa3ad"],
};
const USUAL_COLOURS = new Map([["anger", 0], ["disgust", 1], ["fear", 2], ["sadness", 3], ["joy", 0], ["surprise", 0]]);
for (const [valence, palette] of Object.entries(PALETTES)) {
  const labels = DATA.labels.filter((label) => (label.valence ?? "unrated") === valence);
  const taken = new Set(labels.map((label) => USUAL_COLOURS.get(label.key)));
  const free = palette.filter((_, place) => !taken.has(place));
  let next = 0;
  // Once the palette is used up it comes round again, darker each time.
  const nextColour = () => {
    const [round, colour] = [Math.floor(next / free.length), free[next++ % free.length]];
    return round ? `color-mix(in srgb, ${colour} ${100 * 0.7 ** round}%, #444)` : colour;
  };
  for (const label of labels) label.colour = palette[USUAL_COLOURS.get(label.key)] ?? nextColour();
}

const OUTCOMES = new Map([["upset", "▼"], ["recovered", "↗"], ["calm", "–"], ["pleased", "▲"]]);
const SIGNALS = new Map([
  ["legal", "a lawyer, a regulator or a chargeback"],
  ["leaving", "will cancel or go elsewhere"],
  ["escalation", "wants a manager or a human"],
  ["resolved", "the trouble is over"],
]);
const NOT_SOUGHT = "not looked for";

const byId = (id) => document.getElementById(id);
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const figure = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (text) => text.replace(/^./, (letter) => letter.toUpperCase());
const valenceOf = (key) => (key ? LABELS.get(key).valence ?? "unrated" : "neutral");
const colourStyle = (key) => `--colour:${LABELS.get(key)?.colour ?? PALETTES.neutral[0]}`;
// Right-to-left text must not swap places with what stands beside it: `isolated` as a node, `isolatedText` in a string.
const isolated = (text) => element("bdi", {}, text);
const isolatedText = (text) => `\u2068${text}\u2069`;

function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function note(...content) {
  return element("span", { class: "note" }, content);
}

function chip(key) {
  return element("bdi", { class: `chip ${valenceOf(key)}`, style: colourStyle(key) }, LABELS.get(key).name);
}

function bar(key) {
  return element("i", { class: `bar ${valenceOf(key)}`, style: colourStyle(key) });
}

function findings({ reason, signals }) {
  return [reason && element("bdi", { class: "tag" }, reason), signals.map((signal) => element("bdi", { class: "tag signal", "data-signal": signal }, signal))];
}

function outcomeBadge(outcome) {
  return element("b", { class: `outcome ${outcome}`, "data-sign": OUTCOMES.get(outcome) }, outcome);
}

function quote(turn) {
  return [isolated(turn.speaker.name), ": ", isolated(turn.text.length > 240 ? `${turn.text.slice(0, 240)}…` : turn.text)];
}

// A score of 0 is one that the results lack.
function likelyTrigger({ score }) {
  if (!score) return "Likely trigger";
  return `${score < 0.5 ? "Possible" : "Likely"} trigger (${percent(score)})`;
}

// A line for each likely trigger of a flip or a peak, in its own words. `quoted` may make a link of them.
function triggerLines(conversation, { index, triggers }, quoted = (turn, words) => words) {
  const line = (...content) => element("span", { class: "cause" }, "↳ ", content);
  if (!triggers?.length) return [line(triggers ? "No trigger found" : `Triggers ${NOT_SOUGHT}`)];
  return triggers.map((trigger) => {
    const turn = conversation.at.get(trigger.index);
    const words = turn ? quoted(turn, [`#${turn.index} `, quote(turn)]) : `#${trigger.index}`;
    return line(`${likelyTrigger(trigger)}: `, trigger.index === index ? "this turn itself" : words);
  });
}

// A speaker whose labels nothing rates is not known to be calm.
function speakerBadge(conversation, speaker, outcome = speaker.outcome) {
  const isUnrated = outcome === "calm" && conversation.turns.some((turn) => turn.speaker === speaker && valenceOf(turn.label) === "unrated");
  return isUnrated ? element("b", { class: "outcome", "data-sign": "?" }, "not rated") : outcomeBadge(outcome);
}

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

// At most `count` stretches of turns, as even as can be.
function stretches(turns, count) {
  return [...groupedBy(turns.keys(), (place) => Math.floor((place * Math.min(count, turns.length)) / turns.length)).values()]
    .map((places) => places.map((place) => turns[place]));
}
