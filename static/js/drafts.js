// A page's side of simulacra_site/drafts.py: telling its own draft from one typed in another place.

export const BOTH_TEXTS = "You also wrote this on another device or tab, so the box now holds both texts. Delete what you do not want.";

// `known` is the draft that the server last confirmed, and then those that it was sent since. In a long outage only
// the first and the last are kept: they are the ones that can have arrived and lost their reply.
export function withSent(known, text) {
  const all = [...new Set([...known, text])];
  return all.length > 5 ? [...all.slice(0, 3), ...all.slice(-2)] : all;
}

// The server put another draft's paragraphs around `sent`. Someone may be typing in the box, so it is only added to.
export function takeIn(box, stored, sent) {
  if (!box.value.trim()) return void (box.value = stored);
  const padded = `\n\n${stored.trim()}\n\n`, own = `\n\n${sent.trim()}\n\n`;
  const at = sent.trim() ? padded.indexOf(own) : -1;
  const before = (at < 0 ? stored : padded.slice(0, at)).trim(), after = at < 0 ? "" : padded.slice(at + own.length).trim();
  if (after) box.setRangeText(`\n\n${after}`, box.value.length, box.value.length, "preserve");
  if (before) box.setRangeText(`${before}\n\n`, 0, 0, "preserve");
}
