const trouble = (name) => (process.env.TROUBLE || "").split(",").includes(name);
if (trouble("build")) require("./missing");

it("sells", () => {
  if (trouble("crash")) process.exit(1);
});
