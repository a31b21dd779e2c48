const assert = require("node:assert");

const trouble = (name) => (process.env.TROUBLE || "").split(",").includes(name);

describe("queue", () => {
  it("drains", () => {
    const left = trouble("flake") ? 4 : trouble("flake-again") ? 7 : 0;
    assert.ok(left === 0, `${left} items left`);
    if (trouble("error")) throw new TypeError("drain is not a function");
  });

  it("fills", () => {
    assert.ok(!trouble("other"), "nothing was added");
    if (trouble("crash")) process.exit(1);
  });
});
