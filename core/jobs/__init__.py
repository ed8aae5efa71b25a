"""Jobs: stored rows whose bodies are ordinary async code with named steps."""

from core.jobs.job import Job
from core.jobs.kind import JobKind
from core.jobs.records import JobRecord, Mode, Status

__all__ = ["Job", "JobKind", "JobRecord", "Mode", "Status"]
