// One conversation: how it went for each speaker, its flips, and its transcript.

const OUTCOMES_SHOWN = innerWidth > 760 ? 6 : 3;
let steps = { flips: [], hits: [] }; // the turns that the arrows go through

// What has triggers at a turn: its flip, else its speaker's peak.
const explained = (turn) => turn.flip ?? (turn.speaker.peak?.index === turn.index ? turn.speaker.peak : null);
const chosenIndex = () => (view.turn === "" ? -1 : Number(view.turn));

function triggerText({ index, triggers }) {
  if (!triggers) return `Triggers ${NOT_SOUGHT}`;
  const named = triggers.map((trigger) => `#${trigger.index}${trigger.index === index ? " itself" : ""} (${percent(trigger.score)})`);
  return named.length ? `Triggered by ${named.join(", ")}` : "No trigger found";
}

function turnButton(turn, className, ...content) {
  const fades = turn.flip?.fades ? " fades" : "";
  return element("button", { type: "button", class: className + fades, "data-chooses": turn.index, "aria-pressed": "false", onclick: () => go({ turn: turn.index }) }, content);
}

function turnMark(turn) {
  const { flip } = turn;
  const change = flip && [isolated(LABELS.get(flip.from).name), " → ", isolated(LABELS.get(turn.label).name)];
  if (flip?.fades) return turnButton(turn, "mark", "◇ ", change, ": fades");
  const peak = turn.speaker.peak?.index === turn.index && (flip ? ", the peak" : "▼ The peak");
  return turnButton(turn, "mark", flip && ["◆ ", change], peak, note(` · ${triggerText(explained(turn))}`));
}

function turnItem(turn, isHit, isNewDay) {
  const text = (words) => (isHit ? marked(words) : words);
  return element("li", { id: `turn-${turn.index}`, "data-turn": turn.index },
    element("span", { class: "place note" }, `#${turn.index}`, turn.time && element("bdi", {}, turn.time)),
    element("div", { class: "said" },
      isNewDay && element("span", { class: "day note" }, turn.day),
      element("b", {}, element("bdi", {}, text(turn.speaker.name))), element("span", { class: "role" }),
      element("p", { dir: "auto" }, text(turn.text)), explained(turn) && turnMark(turn)),
    element("span", { class: "feeling" }, turn.label && [chip(turn.label), note(turn.score === null ? "known" : percent(turn.score))]));
}

function flipItem(conversation, turn) {
  const where = note(` #${turn.index}`, turn.time && [" · ", isolated(turn.time)]);
  if (turn.flip.fades) return element("li", {}, turnButton(turn, "flip-item", element("span", {}, "◇ ", isolated(turn.speaker.name), where, ": ", isolated(LABELS.get(turn.flip.from).name), " fades")));
  return element("li", {}, turnButton(turn, "flip-item",
    element("span", {}, element("b", {}, isolated(turn.speaker.name)), where),
    element("span", {}, chip(turn.flip.from), " → ", chip(turn.label)),
    causes(conversation, turn.flip)));
}

function drawOutcomes({ conversation, speakers }) {
  const card = (speaker) => {
    const peak = speaker.peak && conversation.at.get(speaker.peak.index);
    return element("li", { class: `card${speaker.judged ? "" : " aside"}` },
      element("div", { class: "heading" }, element("b", {}, isolated(speaker.name)), speaker.staff && note("staff"), outcomeBadge(speaker.outcome), peak && note(`concern ${speaker.concern.toFixed(2)}`)),
      peak && turnButton(peak, "plain peak", element("span", { class: "line" }, chip(peak.label), ` #${peak.index} `, isolated(peak.text.slice(0, 240))), causes(conversation, speaker.peak)));
  };
  const ordered = [...speakers].sort((a, b) => b.judged - a.judged);
  const rest = ordered.slice(OUTCOMES_SHOWN);
  const more = element("li", { class: "screen-only" }, element("button", { type: "button", onclick: () => fill(byId("outcomes"), ordered.map(card)) }, counted(rest.length, "more speaker")));
  fill(byId("outcomes"), [ordered.slice(0, OUTCOMES_SHOWN).map(card), rest.length > 0 && more]);
}

function drawConversation(conversation) {
  const chosen = chosenIn(conversation);
  const { turns, flips, speakers } = conversation;
  const hits = new Set(chosen.hits);
  // A search that found the conversation by its id has nothing to narrow within it.
  const searches = searched() !== "" && (hits.size > 0 || !chosen.isNamed);
  const isFound = (turn) => hits.has(turn) || turn.flip.triggers.some(({ index }) => conversation.at.has(index) && holds(conversation.at.get(index), searched()));
  steps = { flips: chosen.flips.filter((turn) => !searches || isFound(turn)), hits: chosen.hits };
  const partOf = (part, whole, noun) => (part.length < whole.length ? `${figure(part.length)} of ` : "") + counted(whole.length, noun);
  const flipFact = wereSought(chosen) ? partOf(steps.flips, flips, "flip") : `flips ${NOT_SOUGHT}`;
  byId("name").textContent = conversation.id;
  byId("facts").textContent = [partOf(chosen.turns, turns, "turn"), partOf(chosen.speakers, speakers, "speaker"), flipFact].join(" · ");
  byId("hits").hidden = !searches;
  byId("position").dataset.none = wereSought(chosen) ? "No flips" : `Flips ${NOT_SOUGHT}`;
  drawNotices([chosen]);
  drawOutcomes(chosen);
  drawLanes(chosen);
  fill(byId("flips"), steps.flips.map((turn) => flipItem(conversation, turn)));
  fill(byId("transcript"), turns.map((turn, at) => turnItem(turn, hits.has(turn), turn.day && turn.day !== turns[at - 1]?.day)));
}

function neighbour(turns, forwards) {
  return forwards ? turns.find((turn) => turn.index > chosenIndex()) : turns.findLast((turn) => turn.index < chosenIndex());
}

function step(turns, forwards) {
  const turn = neighbour(turns, forwards);
  if (turn) go({ turn: turn.index });
}

function drawStepper(turns, suffix, heading, noun, none) {
  const place = turns.findIndex((turn) => turn.index === chosenIndex());
  const all = turns.length ? counted(turns.length, noun.toLowerCase()) : none;
  heading.textContent = place < 0 ? all : `${noun} ${figure(place + 1)} of ${figure(turns.length)}`;
  for (const [id, forwards] of [["previous", false], ["next", true]]) {
    byId(id + suffix).setAttribute("aria-disabled", !neighbour(turns, forwards));
    byId(id + suffix).onclick = () => step(turns, forwards);
  }
}

function drawChoice(conversation) {
  for (const node of document.querySelectorAll(".chosen, .trigger")) node.classList.remove("chosen", "trigger");
  for (const node of document.querySelectorAll(".role:not(:empty)")) node.textContent = "";
  for (const node of document.querySelectorAll("[data-chooses]")) node.setAttribute("aria-pressed", node.dataset.chooses === view.turn);
  drawStepper(steps.flips, "", byId("position"), "Flip", byId("position").dataset.none);
  drawStepper(steps.hits, "-hit", byId("hit-position"), "Hit", "No turn holds these words");
  const turn = conversation.at.get(chosenIndex());
  if (!turn) return;
  const light = (index, className) => ["turn", "cell"].forEach((id) => byId(`${id}-${index}`)?.classList.add(className));
  light(turn.index, "chosen");
  for (const { index, score } of explained(turn)?.triggers ?? []) {
    light(index, "trigger");
    byId(`turn-${index}`)?.querySelector(".role").append(`Trigger ${percent(score)}`);
  }
}

function revealChoice(conversation) {
  const item = byId("transcript").querySelector(".chosen");
  if (!item) return;
  document.documentElement.style.setProperty("--dock", `${byId("dock").offsetHeight}px`);
  for (const node of [byId("transcript").querySelector(".trigger"), item]) node?.scrollIntoView({ block: "nearest" });
  lanesTo(conversation, chosenIndex());
  centre(byId("lanes-window"), byId(`cell-${chosenIndex()}`));
  centre(byId("flips"), byId("flips").querySelector('[aria-pressed="true"]'));
}

// Scrolls `frame` alone: scrollIntoView would move the page too.
function centre(frame, node) {
  if (!node) return;
  const [outer, inner] = [frame.getBoundingClientRect(), node.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom - 20) frame.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
}

// On a phone the list of flips is a drawer.
function setDrawer(open) {
  byId("fold").setAttribute("aria-expanded", open);
  if (open) centre(byId("flips"), byId("flips").querySelector('[aria-pressed="true"]'));
}
