const assert = require("node:assert");
const { total } = require("./cart");
const { describe, it } = globalThis.describe ? globalThis : require("node:test");
const equal = globalThis.expect ? (a, b) => expect(a).toBe(b) : assert.strictEqual;

describe("cart", () => {
  it("is free when empty", () => equal(total({ items: [] }), 0));
  it("adds prices", () => equal(total({ items: [{ price: 2 }] }), 3));
  it("needs no items", () => equal(total({}), 0));
});
