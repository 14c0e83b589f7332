"""Run by freqtrade's own Python: backtests each strategy folder in a folder, and prints signals and trades.

The exchange is a mock with one market, and any attempt to use the network is an error.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from freqtrade.enums import RunMode
from freqtrade.exchange import Exchange
from freqtrade.optimize.backtesting import Backtesting

SIGNALS = ["enter_long", "exit_long", "enter_short", "exit_short"]


def refuse_the_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise RuntimeError(f"The test tried to use the network: {event}")


def mock_exchange(config, pair):
    exchange, is_swap = Exchange(config, validate=False), config["trading_mode"] == "futures"
    market = {"symbol": pair, "base": "TEST", "quote": "USDT", "active": True, "contractSize": 1}
    market |= {"spot": not is_swap, "swap": is_swap, "linear": is_swap, "type": "swap" if is_swap else "spot"}
    market["precision"] = {"amount": 1e-8, "price": 1e-10}
    market["limits"] = {name: {"min": None, "max": None} for name in ("amount", "cost", "leverage")}
    exchange._markets = {pair: market}
    exchange.get_max_leverage = lambda *_, **__: 1.0
    exchange.get_liquidation_price = lambda *_, **__: None
    exchange._get_max_notional_from_tiers = lambda *_, **__: None
    return exchange


def backtest(folder, candles, mode):
    pair = "TEST/USDT:USDT" if mode == "futures" else "TEST/USDT"
    config = {
        "strategy": "EvolvedRule",
        "strategy_path": str(folder),
        "user_data_dir": folder,
        "datadir": folder,
        "runmode": RunMode.BACKTEST,
        "exchange": {"name": "binance", "pair_whitelist": [pair], "pair_blacklist": []},
        "pairlists": [{"method": "StaticPairList"}],
        "trading_mode": mode,
        "margin_mode": "isolated" if mode == "futures" else "",
        "entry_pricing": {"price_side": "same"},
        "exit_pricing": {"price_side": "same"},
        "stake_currency": "USDT",
        "stake_amount": "unlimited",
        "tradable_balance_ratio": 1.0,
        "max_open_trades": 1,
        "dry_run": True,
        "dry_run_wallet": 10_000,
        "fee": 0.0005,
    }
    try:
        tester = Backtesting(config, mock_exchange(config, pair))
    except ImportError as error:
        return {"refused": str(error)}
    tester._set_strategy(strategy := tester.strategylist[0])
    analysed, first = strategy.advise_all_indicators({pair: candles}), strategy.startup_candle_count
    signals = strategy.ft_advise_signals(analysed[pair].copy(), {"pair": pair})[SIGNALS]
    # A running bot sees only the latest candles.
    windows = (
        candles.iloc[end - first : end].reset_index(drop=True) for end in range(first, len(candles), 9)
    )
    latest = [strategy.analyze_ticker(one, {"pair": pair})[SIGNALS].iloc[-1].tolist() for one in windows]
    with patch.object(Backtesting, "_run_funding_fees"):
        trades = tester.backtest(analysed, candles.date.iloc[first], candles.date.iloc[-1])["results"]
    return {
        "startup": first,
        "signals": signals.to_numpy().tolist(),
        "latest": latest,
        "trades": json.loads(
            trades.drop(columns="orders").to_json(orient="records", date_format="iso", double_precision=15)
        ),
    }


if __name__ == "__main__":
    sys.addaudithook(refuse_the_network)
    root = Path(sys.argv[1])
    candles = pd.read_csv(root / "candles.csv", parse_dates=["date"])
    modes = json.loads((root / "modes.json").read_text())
    results = [backtest(root / str(number), candles, mode) for number, mode in enumerate(modes)]
    (root / "results.json").write_text(json.dumps(results))
