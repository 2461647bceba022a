"""Asking many .pdb files at once, on Spark 4. docs/spark.md is the manual."""

from profdb.spark.fleet import Fleet

__all__ = ["Fleet"]
