// Keeps the timers of one run from firing in the next.

import timers from "node:timers";

const { clearTimeout, setImmediate, setTimeout } = timers;
/** In milliseconds. Vitest takes at least this long to end a worker, so such a timer fires in a real run. */
const IMMINENT = 1;
/** A package may be waiting for a timer this short, as jsdom does for an animation frame, so it is let fire. */
const SHORT = 20;

export class Timers {
  /** @type {{ timer: any, delay: number }[]} */
  #started = [];

  constructor() {
    /** @type {ProxyHandler<any>} */
    const recorder = {
      apply: (start, self, parameters) => {
        const timer = Reflect.apply(start, self, parameters);
        this.#started[this.#started.length] = { timer, delay: Number(parameters[1]) || 0 };
        return timer;
      },
    };
    globalThis.setTimeout = new Proxy(globalThis.setTimeout, recorder);
    globalThis.setInterval = new Proxy(globalThis.setInterval, recorder);
  }

  async settle() {
    if (this.#isPending(IMMINENT)) await this.pause(IMMINENT + 1);
    await new Promise((resolve) => setImmediate(resolve));
  }

  /** Whether it could be done without leaving a package waiting. */
  async clear() {
    if (this.#isPending(SHORT)) await this.pause();
    const isHarmless = !this.#isPending(SHORT);
    for (const { timer } of this.#started.splice(0)) clearTimeout(timer);
    return isHarmless;
  }

  pause(milliseconds = SHORT + 1) {
    return new Promise((resolve) => setTimeout(resolve, milliseconds));
  }

  /** @param {number} longest */
  #isPending(longest) {
    return this.#started.some(({ timer, delay }) => delay <= longest && timer._destroyed === false);
  }
}
