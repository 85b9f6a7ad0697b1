// The share left upset over time, inside the band of its 95% range.

const TREND = DATA.tables.find((table) => table.isByPeriod && !table.isShown);
const PERIODS = TREND.groups.filter((group) => group.key !== null);
const PERIODS_NAMED = 6;

function shape(tag, points, className) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  node.setAttribute("points", points.join(" "));
  node.setAttribute("class", className);
  return node;
}

function drawTrend() {
  byId("trend-card").hidden = PERIODS.length < 2;
  if (PERIODS.length < 2) return;
  const times = PERIODS.map((group) => Date.parse(group.key));
  const step = Math.min(...times.slice(1).map((time, place) => time - times[place]));
  const width = (100 * step) / (times.at(-1) - times[0] + step);
  const top = Math.ceil(5 * Math.max(...PERIODS.map((group) => group.upset_high))) / 5;
  const x = (place) => width * ((times[place] - times[0]) / step + 0.5);
  const y = (share) => 100 - (100 * share) / top;
  const points = (field) => PERIODS.map((group, place) => `${x(place)},${y(group[field])}`);
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  picture.setAttribute("viewBox", "0 0 100 100");
  picture.setAttribute("preserveAspectRatio", "none");
  picture.append(shape("polygon", [...points("upset_high"), ...points("upset_low").reverse()], "band"), shape("polyline", points("upset_share"), "course"));
  const every = Math.ceil(PERIODS.length / PERIODS_NAMED);
  const period = (group, place) => {
    const isNamed = place % every === 0;
    const button = filterButton("group", group.address, group.small ? "period small" : "period",
      element("i", { style: `top:${y(group.upset_share)}%` }, isNamed && element("b", {}, percent(group.upset_share))),
      isNamed && element("small", {}, periodName(group.key, TREND.by, TREND.by === "month")));
    button.style.cssText = `left:${x(place) - width / 2}%;width:${width}%`;
    button.title = button.ariaLabel = `${capitalised(TREND.by)} of ${group.name}: ${upsetOf(group)} left upset, 95% range ${rangeOf(group)}`;
    return button;
  };
  const undated = TREND.groups.find((group) => group.key === null);
  byId("trend-note").textContent = `by ${TREND.by}${view.group ? ", of all conversations" : ""}, with the 95% range${undated ? `; ${figure(undated.conversations)} without a date left out` : ""}`;
  fill(byId("trend"), [[0, top / 2, top].map((share) => element("span", { class: "level", style: `top:${y(share)}%` }, element("small", {}, percent(share)))), picture, PERIODS.map(period)]);
}
