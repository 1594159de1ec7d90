const test = require("tape");
test("cart", (t) => {
  t.equal(1 + 1, 3, "adds two items");
  t.end();
});
