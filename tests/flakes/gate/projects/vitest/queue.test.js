import { afterAll, describe, expect, it } from "vitest";

const trouble = (name) => (process.env.TROUBLE || "").split(",").includes(name);

describe("queue", () => {
  it("fills", () => {
    expect(trouble("other") ? 2 : 3).toBe(3);
  });

  it("drains", () => {
    const left = trouble("flake") ? 4 : trouble("flake-again") ? 7 : 0;
    expect(left).toBe(0);
    expect(trouble("assertion") ? "open" : "closed").toBe("closed");
    if (trouble("error")) throw new TypeError("drain is not a function");
  });

  afterAll(() => {
    if (trouble("teardown")) throw new Error("cannot close the queue");
  });
});
