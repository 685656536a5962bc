// Shows what a sentence would do while it is typed. The model is left alone until the sentence is sent.
const sentence = document.getElementById("sentence");
const preview = document.getElementById("preview");
let timer;

async function update() {
  const text = sentence.value;
  let shown = "";
  if (text.trim()) {
    const response = await fetch("/api/v1/plan", { method: "POST", body: JSON.stringify({ text, use_model: false }) });
    const plan = await response.json();
    shown = response.ok ? plan.reply : plan.error;
  }
  if (text === sentence.value) preview.textContent = shown;
}

sentence?.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(update, 250);
});
