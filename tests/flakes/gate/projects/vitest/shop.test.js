import { it } from "vitest";

const trouble = (name) => (process.env.TROUBLE || "").split(",").includes(name);
if (trouble("build")) await import(["./", "missing.js"].join(""));

it("sells", async () => {
  if (trouble("crash")) Promise.reject(new Error("nobody awaits this"));
  await new Promise((done) => setTimeout(done, 20));
});
