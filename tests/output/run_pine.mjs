// Reads {bars, timeframe, scripts} as JSON, runs each script in PineTS on those bars, and prints its plots and trades.
import { readFileSync } from "node:fs";
import { PineTS } from "pinets";

const { bars, timeframe, scripts } = JSON.parse(readFileSync(0, "utf8"));
// Ticks this small leave made-up prices as they are.
const symbol = { ticker: "TEST", type: "stock", timezone: "UTC", mintick: 1e-9, pointvalue: 1 };
const provider = { getMarketData: async () => bars, getSymbolInfo: async () => symbol };
const results = [];
for (const script of scripts) {
  const { plots, strategy } = await new PineTS(provider, "TEST", timeframe).run(script);
  const named = Object.entries(plots).filter(([title]) => !title.startsWith("__"));
  results.push({
    title: strategy.config.title,
    plots: Object.fromEntries(named.map(([title, plot]) => [title, plot.data.map((point) => point.value)])),
    trades: [...strategy.closedtrades, ...strategy.opentrades].map(
      ({ entry_bar_index, entry_price, exit_bar_index = null, exit_price = null, size, profit }) =>
        ({ entry_bar_index, entry_price, exit_bar_index, exit_price, size, profit }),
    ),
  });
}
process.stdout.write(JSON.stringify(results));
