exports.total = (cart) => cart.items.reduce((sum, item) => sum + item.price, 0);

exports.load = (text) => {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error("the cart is unreadable", { cause });
  }
};
