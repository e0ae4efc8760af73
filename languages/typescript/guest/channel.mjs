// A connection to the host, which is the polymut process. It carries one JSON message on each line.

import { connect } from "node:net";

// Tests may replace these functions, so the originals are kept.
const { parse, stringify } = JSON;
const [port, token] = (process.env.POLYMUT_CHANNEL ?? "").split(":");

export class Channel {
  #socket = connect({ host: "127.0.0.1", port: Number(port), noDelay: true });

  constructor() {
    this.#socket.setEncoding("utf8");
    // The host may close the connection at any time, which ends `messages`.
    this.#socket.on("error", () => {});
    this.#socket.write(`${token}\n`);
  }

  /** @param {unknown} message */
  send(message) {
    // Half a surrogate pair in a test's name would not be UTF-8.
    const line = stringify(message, (_, value) =>
      typeof value === "string" ? (value.toWellFormed?.() ?? value) : value,
    );
    this.#socket.write(`${line}\n`);
  }

  close() {
    this.#socket.end();
  }

  /** Yields the host's messages until the connection closes. @returns {AsyncGenerator<any>} */
  async *messages() {
    let unread = "";
    try {
      for await (const chunk of this.#socket) {
        const lines = (unread + chunk).split("\n");
        unread = lines.pop() ?? "";
        for (const line of lines) yield parse(line);
      }
    } catch {
      // A connection that was reset counts as closed.
    }
  }
}
