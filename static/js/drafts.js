// A page's side of simulacra_site/drafts.py: telling its own draft from one typed in another place.

export const BOTH_TEXTS = "You also wrote this on another device or tab, so the box now holds both texts. Delete what you do not want.";

// `known` is the draft that the server last confirmed, and then those that it was sent since. In a long outage only
// the first and the last are kept: they are the ones that can have arrived and lost their reply.
export function withSent(known, text) {
  const all = [...new Set([...known, text])];
  return all.length > 5 ? [...all.slice(0, 3), ...all.slice(-2)] : all;
}

// The server joined another draft to `sent`. The box may have changed since, and someone may be typing in it.
export function takeIn(box, stored, sent) {
  const at = stored.lastIndexOf(sent.trim());
  const isJoined = at > 0 && stored.slice(at).trim() === sent.trim() && /\n\n\s*$/.test(stored.slice(0, at));
  const other = isJoined ? stored.slice(0, at).trimEnd() : stored;
  if (box.value === sent) box.value = stored;
  else if (other.includes(box.value.trim())) box.value = other;
  else if (!box.value.includes(other.trim())) box.setRangeText(`${other}\n\n`, 0, 0, "preserve");
}
