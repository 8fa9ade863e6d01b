"""Reports on hand and shoe logs. Importing this package loads pandas."""

from bj_env.errors import require_extra

require_extra("analysis", "pandas", "scipy", "sklearn", "matplotlib", "jinja2")

from bj_env.analysis.reader import Logs, read_logs  # noqa: E402
from bj_env.analysis.report import Report, analyze  # noqa: E402

__all__ = ["Logs", "Report", "analyze", "read_logs"]
