// Finding words, whatever their typography.

// Accents, and the vowel marks that Hebrew and Arabic may leave out. Other marks, as in Japanese or Thai, make another word.
const OPTIONAL_MARKS = /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\ufe0f]/g;
const LETTERS = /[^][\p{M}\uff9e\uff9f]*/gu; // each with its marks

// Text as it is searched: without case, accents, curly quotes or long dashes.
function folded(text) {
  return text.normalize("NFKD").toLowerCase().replace(OPTIONAL_MARKS, "").normalize("NFC").replace(/ς/g, "σ")
    .replace(/[‘’‚‛ʼ′`]/g, "'").replace(/[“”„‟«»]/g, '"').replace(/[‐–—−]/g, "-").replace(/\s+/g, " ");
}

const searched = (typed) => folded(typed).trim();

function holds(turn, words) {
  turn.folded ??= folded(turn.text);
  turn.speaker.folded ??= folded(turn.speaker.name);
  return turn.folded.includes(words) || turn.speaker.folded.includes(words);
}

// `text` with each place that holds the searched `words` marked, and at most `lead` characters before the first.
function marked(text, words, lead = Infinity) {
  if (!words) return [text];
  const [pieces, origins] = [[], []];
  for (const { 0: letter, index } of text.matchAll(LETTERS)) {
    const piece = /^[!-_a-~]$/.test(letter) ? letter.toLowerCase() : folded(letter); // folding is slow
    if (piece === " " && pieces.at(-1) === " ") continue;
    pieces.push(piece);
    origins.push(...Array(piece.length).fill(index));
  }
  const plain = pieces.join("");
  const parts = [];
  let shown = 0;
  for (let hit = plain.indexOf(words); hit >= 0; hit = plain.indexOf(words, hit + words.length)) {
    const [start, end] = [origins[hit], origins[hit + words.length] ?? text.length];
    const before = !parts.length && start > lead ? `…${text.slice(start - lead, start)}` : text.slice(shown, start);
    parts.push(before, element("mark", {}, text.slice(start, end)));
    shown = end;
  }
  return [...parts, text.slice(shown)];
}
