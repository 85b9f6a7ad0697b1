// One conversation: how it went for each speaker, and its flips, which the filters narrow and the arrows go through.

const OUTCOMES_SHOWN = innerWidth > 760 ? 6 : 3;
let steps = { flips: [], hits: [], passing: [] };

const chosenIndex = () => (view.turn === "" ? -1 : Number(view.turn));

// Also brings back a turn that is chosen already.
function choose(turn) {
  go({ turn: turn.index });
  revealChoice(drawn.conversation);
}

function isChosen(speaker) {
  if (view.speaker === "customers" || view.speaker === "staff") return speaker.staff === (view.speaker === "staff");
  return !view.speaker || view.speaker === `name:${speaker.key}`;
}

// Speaker, emotion and kind of flip choose turns. What is counted or listed is among those.
function chosenIn(conversation) {
  const speakers = conversation.speakers.filter(isChosen);
  const spoken = conversation.turns.filter((turn) => isChosen(turn.speaker));
  const isListed = (turn) => turn.flip && !(view.fades && turn.flip.fades);
  const isOfKind = (turn) => isListed(turn) && (!view.from || turn.flip.from === view.from) && (!view.to || turn.label === view.to);
  const turns = spoken.filter((turn) => (!view.emotion || turn.label === view.emotion) && (!(view.from || view.to) || isOfKind(turn)));
  const flips = turns.filter(isListed);
  const unsought = speakers.filter((speaker) => !speaker.sought);
  return { conversation, speakers, spoken, turns, flips, unsought, wereSought: flips.length > 0 || !unsought.length || unsought.length < speakers.length };
}

function flipItem(conversation, turn) {
  const where = note(` #${turn.index}`, turn.time && [" · ", isolated(turn.time)]);
  if (turn.flip.fades) return element("li", {}, turnButton(turn, "flip-item", element("span", {}, "◇ ", isolated(turn.speaker.name), where, ": ", isolated(LABELS.get(turn.flip.from).name), " fades")));
  return element("li", {}, turnButton(turn, "flip-item",
    element("span", {}, element("b", {}, isolated(turn.speaker.name)), where),
    element("span", {}, chip(turn.flip.from), " → ", chip(turn.label)),
    triggerLines(conversation, turn.flip)));
}

function drawOutcomes({ conversation, speakers }) {
  const card = (speaker, place) => {
    const peak = speaker.peak && conversation.at.get(speaker.peak.index);
    return element("li", { class: `card${speaker.judged ? "" : " aside"}${place < OUTCOMES_SHOWN ? "" : " print-only"}` },
      element("div", { class: "heading" }, element("b", {}, isolated(speaker.name)), speaker.staff && note("staff"), speakerBadge(conversation, speaker),
        peak && note(`concern ${speaker.concern.toFixed(2)}`), element("span", {}, findings(speaker))),
      peak && turnButton(peak, "plain peak", element("span", { class: "line" }, peak.label && chip(peak.label), ` #${peak.index} `, isolated(peak.text.slice(0, 240))),
        triggerLines(conversation, speaker.peak), speaker.causedBy && element("span", { class: "cause" }, "Likely caused by ", isolated(speaker.causedBy))));
  };
  const cards = [...speakers].sort((a, b) => b.judged - a.judged).map(card);
  const showAll = () => {
    for (const node of cards) node.classList.remove("print-only");
    more.remove();
  };
  const more = element("li", { class: "screen-only" }, element("button", { type: "button", onclick: showAll }, counted(cards.length - OUTCOMES_SHOWN, "more speaker")));
  fill(byId("outcomes"), [cards, cards.length > OUTCOMES_SHOWN && more]);
}

// What no filter changes.
function setUpConversation(conversation) {
  const { speakers, turns, flips } = conversation;
  const sides = speakers.some((speaker) => speaker.staff) ? [["customers", "All customers"], ["staff", "All staff"]] : [];
  const used = new Set([...turns.map((turn) => turn.label), ...flips.map((flip) => flip.from)]);
  const labels = DATA.labels.filter(({ key }) => used.has(key)).map((label) => [label.key, label.name]);
  setOptions("speaker", [...sides, ...speakers.map((speaker) => [`name:${speaker.key}`, speaker.name]).sort(([, a], [, b]) => a.localeCompare(b))]);
  for (const id of ["emotion", "from", "to"]) setOptions(id, labels);
  for (const label of document.querySelectorAll(".for-flips")) label.hidden = flips.length === 0;
  byId("name").textContent = conversation.id;
  drawTranscript(conversation);
}

// What speaker, emotion and kind of flip change.
function drawChosenTurns(conversation) {
  const chosen = chosenIn(conversation);
  drawNotices(chosen);
  drawOutcomes(chosen);
  drawLanes(chosen);
}

// What a search changes too. It looks at every speaker's turns, since a trigger is often someone else's.
function drawSteps(conversation) {
  const chosen = chosenIn(conversation);
  const words = searched(view.find);
  const hits = words ? conversation.turns.filter((turn) => holds(turn, words)) : [];
  const indices = new Set(hits.map((turn) => turn.index));
  const isFound = (turn) => !words || [turn, ...triggersOf(turn)].some(({ index }) => indices.has(index));
  steps = { flips: chosen.flips.filter(isFound), hits, passing: chosen.turns.filter(isFound) };
  const partOf = (part, whole, noun) => (part.length < whole.length ? `${figure(part.length)} of ` : "") + counted(whole.length, noun);
  const flipFact = chosen.wereSought ? partOf(steps.flips, conversation.flips, "flip") : `flips ${NOT_SOUGHT}`;
  byId("facts").textContent = [partOf(chosen.turns, conversation.turns, "turn"), partOf(chosen.speakers, conversation.speakers, "speaker"), flipFact].join(" · ");
  byId("hits").hidden = !words;
  byId("position").dataset.none = chosen.wereSought ? "No flips" : `Flips ${NOT_SOUGHT}`;
  fill(byId("flips"), steps.flips.map((turn) => flipItem(conversation, turn)));
  markHits(hits);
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
  for (const trigger of triggersOf(turn)) {
    light(trigger.index, "trigger");
    const wayBack = element("button", { type: "button", onclick: () => choose(turn) }, `${likelyTrigger(trigger)} of #${turn.index}`);
    itemOf(trigger.index)?.querySelector(".role").append(wayBack);
  }
}

// Scrolling, by us or by the keyboard, must stop short of what is pinned over the transcript.
function measureDock() {
  document.documentElement.style.setProperty("--pinned", `${getComputedStyle(byId("dock")).position === "sticky" ? byId("dock").offsetHeight : 0}px`);
}

function revealChoice(conversation) {
  const item = byId("transcript").querySelector(".chosen");
  setDrawer(false);
  if (!item) return;
  revealTurn(item);
  centreOnChoice(conversation);
}

function centreOnChoice(conversation) {
  const index = conversation.at.has(chosenIndex()) ? chosenIndex() : reading ?? conversation.turns[0]?.index;
  if (index === undefined) return;
  lanesTo(conversation, index);
  centre(byId("lanes-window"), byId(`cell-${index}`));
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
