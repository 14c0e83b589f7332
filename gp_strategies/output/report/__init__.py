"""The HTML report: one file that works offline."""

from gp_strategies.output.report.experiment import write_run_report
from gp_strategies.output.report.pages import backtest_page, check_page, in_notebook, result_page

__all__ = ["backtest_page", "check_page", "in_notebook", "result_page", "write_run_report"]
