const unused = 0;
export const total = (prices) => prices.reduce(add, 0);
