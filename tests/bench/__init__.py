"""The benchmark; run.py is its entry.

workload   made-up bundles and snapshots, generated once
rival      the Python script that pith is held against
harness    running and timing a command
report     the table of results
records    the measurements of the cache and of fetching
indexing   the measurements of the computed index
floor.c    the cost of the signatures alone
"""
