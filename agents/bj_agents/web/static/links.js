// The links that the owner hands out. `reach` is the server's word on where it listens.

import { h } from "./dom.js";

const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;
const cameByLoopback = LOOPBACK.test(location.hostname);

/** By the address that the owner came by, unless that would lead each guest to his own machine. */
export function guestLink(token, reach) {
  const link = new URL("challenge", (cameByLoopback && reach.address) || location.href);
  link.searchParams.set("token", token);
  return link.href;
}

/** Says who can open the links, and how to let others in if they cannot. */
export function reachNote(reach) {
  return h("p.quiet", {}, whoCanOpen(reach));
}

function whoCanOpen({ address, listensFurther }) {
  if (!cameByLoopback) return "Guests come by the same address as you did.";
  if (address) return "Guests must be on the same network as this machine.";
  return listensFurther
    ? "Only this machine can open the link, since it has no address on a network. Join one, and reload this page."
    : "Only this machine can open the link. To let others in, stop bj web and start it again with --host 0.0.0.0. The challenge goes on.";
}

export function qrCode(url) {
  return h("img.qr", {
    src: `qr?${new URLSearchParams({ link: url })}`,
    alt: "The link as a QR code",
    width: 240,
    height: 240,
    loading: "lazy",
  });
}
