const { total, load } = require("./cart");

const cases = {
  uncaught: () => total({}),
  cause: () => load("{"),
  "missing-module": () => require("left-margin"),
  "missing-import": () => import("left-margin"),
  "syntax-error": () => require("./unclosed"),
  heap: () => { for (const kept = []; ; ) kept.push(new Array(1e5).fill(1)); },
  logged: () => {
    try { total({}); } catch (error) { console.error("using an empty cart:", error); }
    console.log("done");
  },
};
cases[process.argv[2]]();
