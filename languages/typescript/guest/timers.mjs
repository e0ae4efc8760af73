// Keeps the timers of one run from firing in the next.

import timers from "node:timers";

const { clearTimeout, setImmediate, setTimeout } = timers;
/** A timer of up to this many milliseconds fires in a normal run too, since vitest takes that long to end a worker. */
const IMMINENT_DELAY = 1;
/** A timer this short is allowed to fire. A package may be waiting for it, as jsdom does for an animation frame. */
const SHORT_DELAY = 20;
/** Waiting for a timer of this delay takes no trial past its time limit. */
const BRIEF_DELAY = 1000;

/** Records every timer that is started after its construction. */
export class TimerTracker {
  /** @type {{ timer: any, delay: number, parameters: any[] }[]} */
  #started = [];

  constructor() {
    /** @type {ProxyHandler<any>} */
    const recorder = {
      apply: (start, self, parameters) => {
        const timer = Reflect.apply(start, self, parameters);
        this.#started[this.#started.length] = { timer, delay: Number(parameters[1]) || 0, parameters };
        return timer;
      },
    };
    globalThis.setTimeout = new Proxy(globalThis.setTimeout, recorder);
    globalThis.setInterval = new Proxy(globalThis.setInterval, recorder);
  }

  /** Waits for the timers and callbacks that are about to fire. */
  async flush() {
    if (this.#isPending(IMMINENT_DELAY)) await this.pause(IMMINENT_DELAY + 1);
    await new Promise((resolve) => setImmediate(resolve));
  }

  /**
   * Fires at once the timers for which the process would wait before it ends. Their errors are uncaught.
   * @param {boolean} onlyBrief Whether to leave those that would delay its end for long, or for ever.
   */
  async fireEarly(onlyBrief) {
    for (const { timer, delay, parameters } of [...this.#started]) {
      if (timer._destroyed || !timer.hasRef() || (onlyBrief && (timer._repeat || delay > BRIEF_DELAY))) continue;
      clearTimeout(timer);
      setImmediate(parameters[0], ...parameters.slice(2));
    }
    await this.flush();
  }

  /** Cancels all timers. Returns false if that included a short one, for which a package may be waiting. */
  async clear() {
    if (this.#isPending(SHORT_DELAY)) await this.pause();
    const isHarmless = !this.#isPending(SHORT_DELAY);
    for (const { timer } of this.#started.splice(0)) clearTimeout(timer);
    return isHarmless;
  }

  pause(milliseconds = SHORT_DELAY + 1) {
    return new Promise((resolve) => setTimeout(resolve, milliseconds));
  }

  /** Returns whether a timer with at most this delay has yet to fire. @param {number} longest */
  #isPending(longest) {
    return this.#started.some(({ timer, delay }) => delay <= longest && timer._destroyed === false);
  }
}
