// Streams replies from /v1/chat/completions. Whatever arrives is set as text, never as markup.
const [conversation, composer, choices, send, stop] = ["conversation", "composer", "choices", "send", "stop"].map(
  (id) => document.getElementById(id),
);
const messages = [];
let hangUp = null;

async function* chunks(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const events = (pending + read.value).split("\n\n");
    pending = events.pop();
    for (const event of events.filter((event) => event.startsWith("data: {"))) {
      yield JSON.parse(event.slice("data: ".length));
    }
  }
}

function show(bubble, chunk) {
  if (chunk.error) throw new Error(chunk.error.message);
  const { progress, memories = [], awaiting_confirmation } = chunk.hearth ?? {};
  const text = chunk.choices[0].delta.content;
  const waiting = bubble.querySelector(".waiting");
  if (text || progress) waiting.hidden = !progress;
  if (text) bubble.querySelector(".text").textContent += text;
  if (progress) {
    const bar = waiting.querySelector("progress");
    if (progress.fraction === null) bar.removeAttribute("value");
    else bar.value = progress.fraction;
    waiting.querySelector("span").textContent = progress.text;
  }
  for (const memory of memories) {
    const link = Object.assign(document.createElement("a"), { href: `/memory/${memory.id}`, textContent: memory.text });
    bubble.querySelector("ul").appendChild(document.createElement("li")).append(link);
    bubble.querySelector("details").hidden = false;
  }
  if (awaiting_confirmation) choices.hidden = false;
  composer.scrollIntoView({ block: "nearest" });
}

function setBusy(controller) {
  hangUp = controller;
  send.hidden = Boolean(controller);
  stop.hidden = !controller;
}

async function say(text) {
  const turn = document.getElementById("turn").content.cloneNode(true);
  const bubble = turn.querySelector(".theirs");
  const reply = bubble.querySelector(".text");
  const asked = { role: "user", content: text };
  turn.querySelector(".mine").textContent = text;
  conversation.append(turn);
  choices.hidden = true;
  setBusy(new AbortController());
  try {
    const response = await fetch("/v1/chat/completions", {
      method: "POST",
      headers: { "X-Hearth-Progress": "1" },
      body: JSON.stringify({ model: "hearth", stream: true, messages: [...messages, asked] }),
      signal: hangUp.signal,
    });
    if (!response.ok) throw new Error((await response.json()).error.message);
    for await (const chunk of chunks(response)) show(bubble, chunk);
    messages.push(asked, { role: "assistant", content: reply.textContent });
  } catch (error) {
    reply.append(error.name === "AbortError" ? "…" : `\n${error.message}`);
  } finally {
    bubble.querySelector(".waiting").hidden = true;
    setBusy(null);
    composer.elements.text.focus();
  }
}

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  if (hangUp) return;
  say(composer.elements.text.value);
  composer.reset();
});
choices.addEventListener("click", (event) => event.target.value && say(event.target.value));
stop.addEventListener("click", () => hangUp.abort());
