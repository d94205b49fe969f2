"""NumPy arrays to and from clserve, which turns any OpenCL device into an HTTP service."""

from .arrays import Arrays
from .client import Client, connect
from .functions import Function, Functions
from .job import Job
from .problems import ClserveWarning, Diagnostic, NotFound, Problem, Unreachable

__all__ = [
    "Arrays",
    "Client",
    "ClserveWarning",
    "Diagnostic",
    "Function",
    "Functions",
    "Job",
    "NotFound",
    "Problem",
    "Unreachable",
    "connect",
]
