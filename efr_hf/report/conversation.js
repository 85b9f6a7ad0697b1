// One conversation: a lane for each speaker, its flips, and its transcript.

const ROOMY_TURNS = 36; // up to this many, a lane has room for each emotion's initials

function drawLanes(conversation, flipsAt) {
  const { turns } = conversation;
  const roomy = turns.length <= ROOMY_TURNS || byId("zoom").checked;
  const place = (turn) => `left:${(100 * turn.index) / turns.length}%;width:${100 / turns.length}%`;
  const cell = (turn) => {
    const flip = flipsAt.get(turn.index);
    const mark = bar(turn.label);
    return element("span", {
      class: `cell${flip ? " flip" : ""}`, id: `cell-${turn.index}`, style: place(turn),
      title: `#${turn.index} ${turn.speaker}, ${turn.label ?? "no label"}: ${turn.text.slice(0, 120)}`,
      onclick: () => (flip ? chooseFlip(flip) : reveal(turn.index)),
    }, mark, roomy && turn.label && turn.label !== "neutral" ? element("small", { class: mark.classList[1] }, turn.label.slice(0, innerWidth / turns.length > 80 ? 10 : 3)) : null);
  };
  const lane = (name, cells, kind = "") => element("div", { class: `lane ${kind}` }, element("span", { class: "who", title: name }, name), element("div", { class: "track" }, cells));
  const step = Math.ceil(turns.length / (byId("zoom").checked ? turns.length / 5 : 8));
  const ticks = turns.filter((turn) => turn.index % step === 0).map((turn) => element("span", { class: "tick", style: place(turn) }, turn.time && turn.time.length < 10 ? turn.time : `#${turn.index}`));
  byId("lanes").className = roomy ? "roomy" : "";
  byId("lanes").style.minWidth = roomy ? `${80 + 21 * turns.length}px` : "";
  fill(byId("lanes"), [...conversation.speakers.map((own) => lane(own[0].speaker, own.map(cell))), lane("", ticks, "axis")]);
  fill(byId("legend"), LABELS.filter((label) => turns.some((turn) => turn.label === label)).map(chip));
}

function triggerText(flip) {
  const named = flip.triggers.map(({ index, score }) => `#${index}${index === flip.index ? " itself" : ""} (${percent(score)})`);
  return named.length ? `Triggered by ${named.join(", ")}` : "No trigger found";
}

function flipButton(flip, className, ...content) {
  return element("button", { type: "button", class: className, "data-flip": flip.index, "aria-pressed": "false", onclick: () => chooseFlip(flip) }, content);
}

function turnItem(turn, flip) {
  return element("li", { id: `turn-${turn.index}` },
    element("span", { class: "place note" }, `#${turn.index}`, turn.time && element("span", {}, turn.time)),
    element("div", { class: "said" }, element("b", { dir: "auto" }, turn.speaker), element("span", { class: "role" }), element("p", { dir: "auto" }, turn.text),
      flip ? flipButton(flip, "mark", `◆ ${flip.from} → ${flip.to}`, element("span", { class: "note" }, ` · ${triggerText(flip)}`)) : null),
    element("span", { class: "feeling" }, turn.label && chip(turn.label), turn.label && element("span", { class: "note" }, turn.score === null ? "known" : percent(turn.score))));
}

function reveal(index) {
  byId(`turn-${index}`).scrollIntoView({ block: "nearest" });
}

function chooseFlip(flip) {
  for (const node of document.querySelectorAll(".chosen, .trigger")) node.classList.remove("chosen", "trigger");
  for (const node of document.querySelectorAll(".role:not(:empty)")) node.textContent = "";
  for (const node of document.querySelectorAll("[data-flip]")) node.setAttribute("aria-pressed", Number(node.dataset.flip) === flip.index);
  for (const id of ["turn", "cell"]) byId(`${id}-${flip.index}`).classList.add("chosen");
  for (const { index, score } of flip.triggers) {
    for (const id of ["turn", "cell"]) byId(`${id}-${index}`).classList.add("trigger");
    byId(`turn-${index}`).querySelector(".role").textContent = `Trigger ${percent(score)}`;
  }
  reveal(Math.min(flip.index, ...flip.triggers.map((trigger) => trigger.index)));
  reveal(flip.index);
}

function drawConversation(conversation) {
  const { turns, flips } = conversation;
  const flipsAt = new Map(flips.map((flip) => [flip.index, flip]));
  byId("name").textContent = conversation.id;
  byId("facts").textContent = [counted(turns.length, "turn"), counted(conversation.speakers.length, "speaker"), counted(flips.length, "flip")].join(" · ");
  byId("zoom-label").hidden = turns.length <= ROOMY_TURNS;
  byId("zoom").checked = false;
  byId("zoom").onchange = () => drawLanes(conversation, flipsAt);
  drawLanes(conversation, flipsAt);
  const flipItem = (flip) => element("li", {}, flipButton(flip, "flip-item",
    element("span", {}, element("b", {}, turns[flip.index].speaker), element("span", { class: "note" }, ` #${flip.index}`, turns[flip.index].time && ` · ${turns[flip.index].time}`)),
    element("span", {}, chip(flip.from), " → ", chip(flip.to)),
    element("span", { class: "note" }, triggerText(flip))));
  fill(byId("flips"), flips.length ? flips.map(flipItem) : [element("li", { class: "note" }, "No flips.")]);
  fill(byId("transcript"), turns.map((turn) => turnItem(turn, flipsAt.get(turn.index))));
}
