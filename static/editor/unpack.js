// Runs the editor inside a self-contained MTurk question. The server fills in the packed script.
if (globalThis.DecompressionStream) {
  const bytes = Uint8Array.from(atob("PACKED_SCRIPT"), (byte) => byte.charCodeAt(0));
  const source = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const script = Object.assign(document.createElement("script"), { type: "module" });
  script.textContent = await new Response(source).text();
  document.body.append(script);
} else {
  document.body.append("This page needs a newer browser.");
}
