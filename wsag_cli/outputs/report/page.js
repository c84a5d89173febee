"use strict";
// Users' text only ever goes into the page through textContent.
const find = (selector, within = document) => within.querySelector(selector);
const { timeline, numbers, stills, videoName, doubtfulBelow } = JSON.parse(find("#data").textContent);
const { sentences } = timeline;
const { duration } = timeline.video;
const video = find("video");
const rows = [];
let stopAt = null;
let current = null;
let unsaved = false;

function make(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

const copyOf = (id) => find(id).content.firstElementChild.cloneNode(true);
const percent = (seconds) => `${(100 * seconds) / duration}%`;
const range = ({ start, end }) => `${clock(start)}–${clock(end)}`;
const isStep = (sentence) => sentence.parent === null;

function clock(seconds) {
  const text = new Date(Math.round(seconds) * 1000).toISOString().slice(11, 19);
  return text.replace(/^00:0?|^0/, "");
}

function stateOf(sentence) {
  if (!sentence.shown) return "absent";
  return sentence.segments[0].score < doubtfulBelow ? "doubtful" : "shown";
}

function loadVideo() {
  const embedded = atob(find("#video").textContent);
  const bytes = new Uint8Array(embedded.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = embedded.charCodeAt(index);
  video.onerror = () => (find("#choose").hidden = false);
  video.onloadedmetadata = () => (find("#choose").hidden = true);
  video.src = bytes.length ? URL.createObjectURL(new Blob([bytes])) : encodeURIComponent(videoName);
  find("#choose input").onchange = ({ target }) => (video.src = URL.createObjectURL(target.files[0]));
}

function play(segment) {
  if (!segment) return;
  video.currentTime = segment.start;
  stopAt = segment;
  video.play().catch(() => {});
}

function follow() {
  const now = video.currentTime;
  if (stopAt && now >= stopAt.end) video.pause();
  if (stopAt && (now >= stopAt.end || now < stopAt.start - 0.5)) stopAt = null;
  find("#tracks").style.setProperty("--now", percent(now));
  // Of the spans that hold now, the one that began last: a detail rather than its step.
  let latest = { start: -1, row: null };
  const asked = sentences.findIndex((each) => each.segments.includes(stopAt));
  sentences.forEach((sentence, index) => {
    if (asked >= 0 && index !== asked && sentence.parent !== asked) return;
    for (const { start, end } of sentence.segments) {
      if (start <= now + 0.01 && now < end && start >= latest.start) latest = { start, row: rows[index] };
    }
  });
  if (latest.row === current || (video.paused && !video.seeking)) return;
  for (const row of rows) {
    row.classList.toggle("current", row === latest.row);
    find(".play", row).ariaCurrent = row === latest.row ? "true" : null;
  }
  current = latest.row;
  if (!find("form:not([hidden])")) current?.scrollIntoView({ block: "nearest" });
}

function drawSentence(sentence, index) {
  const row = rows[index];
  const state = stateOf(sentence);
  const { seen, said, words } = sentence.evidence ?? {};
  const chance = `${Math.floor(100 * sentence.confidence)}% likely shown`;
  const reviewed = [0, 1].includes(sentence.confidence) && !sentence.evidence;
  const label = { absent: "Not shown", doubtful: "Doubtful", shown: "" }[state];
  row.classList.remove("absent", "doubtful", "shown");
  row.classList.add(state);
  find(".play", row).ariaDisabled = String(!sentence.shown);
  find(".times", row).textContent = sentence.segments.map(range).join(", ");
  find(".verdict", row).textContent = [label, reviewed ? "Corrected" : chance].filter(Boolean).join(" · ");
  find(".evidence", row).textContent = seen && said ? "Seen and said" : seen ? "Seen" : said ? "Said" : "";
  find(".words", row).textContent = words ?? "";
  if (stills[index] && !reviewed) find("img", row).src = `data:image/jpeg;base64,${stills[index]}`;
  else if (!sentence.shown) find("img", row).removeAttribute("src");
}

function trackOf(sentence, index) {
  const track = make("div", `track ${stateOf(sentence)}`);
  const lane = make("div", "lane");
  for (const segment of sentence.segments) {
    const bar = make("button", "");
    bar.title = bar.ariaLabel = `${numbers[index]}. ${sentence.text} ${range(segment)}`;
    Object.assign(bar.style, { left: percent(segment.start), width: percent(segment.end - segment.start) });
    bar.onclick = () => play(segment);
    lane.append(bar);
  }
  track.append(make("span", "", numbers[index]), lane);
  return track;
}

function draw() {
  sentences.forEach(drawSentence);
  find("#tracks").replaceChildren(...sentences.flatMap((each, i) => (isStep(each) ? [trackOf(each, i)] : [])));
  const states = sentences.filter(isStep).map(stateOf);
  const count = (state) => states.filter((each) => each === state).length;
  find("#summary").textContent = [
    `${states.length - count("absent")} of ${states.length} steps shown`,
    count("doubtful") && `${count("doubtful")} doubtful`,
    `${videoName}, ${clock(duration)}`,
    unsaved && "Unsaved corrections",
  ].filter(Boolean).join(" · ");
}

function correct(sentence, segments) {
  const shown = segments.length > 0;
  Object.assign(sentence, { segments, shown, confidence: Number(shown), evidence: null });
}

// Details lie inside their step, so a step's new spans trim them.
function fitDetails(step) {
  for (const detail of sentences.filter((each) => each.parent === step)) {
    const inside = detail.segments
      .flatMap((own) => sentences[step].segments.map(({ start, end }) => (
        { ...own, start: Math.max(own.start, start), end: Math.min(own.end, end) })))
      .filter(({ start, end }) => start < end);
    if (inside.length) detail.segments = inside;
    else if (detail.shown) correct(detail, []);
  }
}

function problemWith(sentence, segments) {
  if (segments.some(({ start, end }) => !(start < end && end <= duration))) {
    return `A span must start before it ends, and end by ${duration} s.`;
  }
  const around = isStep(sentence) ? segments : sentences[sentence.parent].segments;
  const fits = (own) => around.some(({ start, end }) => start <= own.start && own.end <= end);
  return segments.every(fits) ? "" : "A detail must lie inside its step. Correct the step first.";
}

function spanEditor({ start, end }) {
  const editor = copyOf("#span");
  for (const [name, value] of Object.entries({ start, end })) {
    const input = find(`[name=${name}]`, editor);
    input.value = value;
    find(`[data-sets=${name}]`, editor).onclick = () => (input.value = playhead());
  }
  find(".remove", editor).onclick = () => editor.remove();
  return editor;
}

const playhead = (ahead = 0) => Math.min(Math.round(10 * (video.currentTime + ahead)) / 10, duration);

function connectEditor(row, sentence, index) {
  const [form, button, spans] = ["form", ".edit", ".spans"].map((each) => find(each, row));
  const addSpan = () => {
    form.shown.checked = true;
    spans.append(spanEditor({ start: playhead(), end: playhead(5) }));
  };
  const open = (wanted) => {
    form.hidden = !wanted;
    button.ariaExpanded = String(wanted);
    form.shown.checked = sentence.shown;
    spans.replaceChildren(...sentence.segments.map(spanEditor));
    find(".problem", row).textContent = "";
    (wanted ? form.shown : button).focus();
  };
  button.ariaLabel = `Edit ${numbers[index]}`;
  button.onclick = () => open(form.hidden);
  find(".cancel", row).onclick = () => open(false);
  find(".add", row).onclick = addSpan;
  form.addEventListener("keydown", ({ key }) => key === "Escape" && open(false));
  form.shown.onchange = () => (form.shown.checked ? addSpan() : spans.replaceChildren());
  form.onsubmit = (event) => {
    event.preventDefault();
    const segments = [...spans.children].map((each) => {
      const [start, end] = [...each.querySelectorAll("input")].map((input) => input.valueAsNumber);
      return { start, end, score: 1 };
    });
    if ((find(".problem", row).textContent = problemWith(sentence, segments))) return;
    correct(sentence, segments);
    fitDetails(index);
    unsaved = true;
    draw();
    open(false);
  };
}

function save() {
  const link = make("a", "");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(timeline, null, 2)], { type: "application/json" }));
  link.download = `${videoName.replace(/\.[^.]*$/, "")}.json`;
  link.click();
  unsaved = false;
  draw();
}

function moveFocus(event) {
  const buttons = rows.map((row) => find(".play", row));
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !buttons.includes(event.target)) return;
  event.preventDefault();
  buttons[buttons.indexOf(event.target) + step]?.focus();
}

sentences.forEach((sentence, index) => {
  const row = (rows[index] = copyOf("#sentence"));
  find(".number", row).textContent = numbers[index];
  find(".text", row).textContent = sentence.text;
  find(".play", row).onclick = () => play(sentence.segments[0]);
  connectEditor(row, sentence, index);
  if (isStep(sentence)) {
    const isNew = sentence.section && sentence.section !== sentences[index - 1]?.section;
    if (isNew) find("#article").append(make("h2", "", sentence.section));
    find("#article").appendChild(make("div", "step")).append(row);
  } else {
    row.classList.add("detail");
    rows[sentence.parent].parentElement.append(row);
  }
});
find("#axis").append(...[0, 1, 2, 3, 4].map((quarter) => make("span", "", clock((duration * quarter) / 4))));
find("#save").onclick = save;
find("#article").onkeydown = moveFocus;
video.ontimeupdate = video.onseeking = follow;
// timeupdate fires only four times a second, which would overrun the end of a span.
setInterval(() => video.paused || follow(), 40);
window.onbeforeunload = (event) => unsaved ? event.preventDefault() : undefined;
draw();
loadVideo();
